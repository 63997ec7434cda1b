from itemcf_db.cli import main

main(prog_name="itemcf")
