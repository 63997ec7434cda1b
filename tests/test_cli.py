import json
import os
import pty
import shlex
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from click.testing import CliRunner
from support import ITEMCF, taste_ratings

from itemcf_db.cli import main

CSV = "user,item,rating\n" + "".join(f"{user},{item},{rating}\n" for user, item, rating in taste_ratings())


@pytest.fixture
def itemcf(url, rec, monkeypatch):
    monkeypatch.setenv("ITEMCF_DATABASE_URL", url)
    monkeypatch.setenv("ITEMCF_SCHEMA", rec.schema)

    def run(line, input=None, status=0):
        result = CliRunner().invoke(main, shlex.split(line), input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in line else result.output

    return run


def test_load_says_which_column_it_took_for_what(itemcf):
    assert "user = user, item = item, rating = rating" in itemcf("load -", CSV)


def test_a_tables_columns_line_up(itemcf):
    printed = itemcf("""sql "VALUES ('寿司', 1.5::float8, 'a'), ('tea', 20, NULL)" """)
    header, _, *lines = printed.splitlines()
    assert [header, *lines] == ["column1   column2   column3", "寿司       1.5000   a", "tea       20.0000"]


def test_flags_become_settings_which_a_bare_build_repeats(itemcf, live):
    built = itemcf("build --preset clustered --no-within-cluster --neighbors none --centering none --clusters 3 --json")
    assert {"read", "clusters", "neighbors", "weights", "publish"} <= built["seconds"].keys()
    assert [built["settings"][name] for name in ("within_cluster", "neighbors", "centering")] == [False, None, "none"]
    assert itemcf("build --json")["settings"] == built["settings"]
    assert "itemcf build --preset clustered" in itemcf("tune --grid ridge=10,30")


def test_predictions_are_pythons(itemcf, live, tmp_path):
    expected = live.predict(1, 2)
    (tmp_path / "pairs.csv").write_text("2,1\n1,2\n2,1\n")
    assert itemcf("predict 1 2 --json") == asdict(expected)
    assert itemcf("predict --pairs pairs.csv --json")[1]["prediction"] == expected.rating
    assert itemcf(f"sql 'SELECT {live.schema}.predict(1, 2) AS p' --json") == [{"p": expected.rating}]


def test_lists_and_explanations_are_pythons(itemcf, live):
    for line, rows in {
        "recommend 1 -n 3 --exclude 4 --exclude 7 --no-fill": live.recommend(1, 3, exclude=[4, 7], fill=False),
        "recommend --basket 1=5 --basket 2": live.recommend_for({1: 5, 2: None}),
        "recommend --basket 1 --basket 2 --in-order": live.recommend_for([1, 2], in_order=True),
        "trending -n 3 --exclude 4": live.trending(3, exclude=[4]),
        "similar 1": live.similar_items(1),
        "explain 1 2": live.explain_prediction(1, 2),
        "explain 1 4 --recommendation": live.explain_recommendation(1, 4),
    }.items():
        assert rows and itemcf(f"{line} --json") == list(map(asdict, rows))


def test_lists_for_several_users(itemcf, live):
    assert [row["user_id"] for row in itemcf("recommend 2 1 -n 1 --json")] == [2, 1]
    assert itemcf("recommend --all -n 2 --output all.csv --json") == {"rows": 120}


def test_evaluate_gives_pythons_numbers(itemcf, live):
    assert itemcf("evaluate --max-users 30 --json")["rmse"] == live.evaluate(max_users=30).rmse
    assert "most_popular" in itemcf("evaluate")


def test_a_rating_is_pending_until_a_refresh(itemcf, live):
    itemcf("rate 1 500 -1")
    assert "Pending   1 change," in itemcf("status")
    assert "A full build, because" in itemcf("refresh")
    assert itemcf("unrate 1 500 --json") == {"removed": 1}


def test_a_forgotten_user_is_not_exported(itemcf, live):
    assert itemcf("forget 1 --json") == {"removed": 12}
    assert itemcf("export ratings").count("\n") == 709


def test_a_dropped_schema_fails_the_check(itemcf, live):
    itemcf("status --check")
    assert itemcf("drop --json")["dropped"]
    assert "no recommender" in itemcf("status --check", status=1)


@pytest.mark.parametrize("line", ["recommend 1 --append", "recommend 1 --output - --json", "export items --json"])
def test_flags_that_could_not_count_are_refused(live, url, line):
    assert CliRunner().invoke(main, [*line.split(), "--url", url, "--schema", live.schema]).exit_code == 2


def test_errors_are_one_message(itemcf):
    assert itemcf("predict 1 2", status=1).startswith("Error: There is no recommender")
    assert "There is no file nothing.csv" in itemcf("load nothing.csv", status=1)
    assert "neighbors='many' is not valid" in itemcf("build --neighbors many", status=1)
    assert "syntax error" in itemcf("sql SELEC", status=1)


def test_titles_are_never_markup_escapes_or_formulas(itemcf, rec):
    rec.load(taste_ratings())
    rec.load_items([(item, "=[bold]x[/] :smile: \x1b[31m") for item in range(1, 41)])
    rec.build()
    assert "=[bold]x[/] :smile: \\x1b[31m" in itemcf("recommend 1")
    assert ",'=[bold]" in itemcf("recommend 1 --csv")


def test_a_long_cell_folds_on_a_terminal(itemcf, monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    screen, terminal = pty.openpty()
    subprocess.run([*ITEMCF, "sql", "SELECT repeat('x', 60) AS long, 1 AS n"], stdout=terminal, check=True)
    _, _, *lines = os.read(screen, 1000).decode().splitlines()
    assert lines == ["x" * 26 + "   1", "x" * 26, "x" * 8]


def test_drop_asks_on_a_terminal(itemcf, rec):
    rec.load(taste_ratings())
    for answer, left in ((b"n\n", 720), (b"y\n", 0)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, answer)
        assert b"720 ratings?" in subprocess.run([*ITEMCF, "drop"], stdin=terminal, capture_output=True).stderr
        assert rec.status().ratings == left


def test_sql_opens_psql(itemcf):
    assert "(1 row)" in subprocess.run([*ITEMCF, "sql"], input="SELECT 1;", capture_output=True, text=True).stdout


def test_the_demo_keeps_to_its_own_schema(itemcf, rec):
    rec.load(taste_ratings())
    shown = itemcf("demo")
    assert all(words in shown for words in ("made up", "because they like", "itemcf load ratings.csv"))
    trending, new, again = (shown.split(title)[1] for title in ("Trending now", "nobody has rated", "every week"))
    assert all((int(line.split()[1]) - 1) % 16 >= 12 for line in trending.splitlines()[3:6])  # the last four months'
    assert "Planet Nine" in new.split("Whom")[0] and " again " in again
    assert "would replace" in itemcf(f"demo --schema {rec.schema}", status=1)
    assert rec.status().ratings == 720


def test_serving_imports_nothing_heavy(itemcf, rec):
    rec.load(taste_ratings())
    rec.build()
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", *ITEMCF[1:], "predict", "1", "2"], capture_output=True, text=True
    )
    imported = {line.split("|")[-1].strip() for line in traced.stderr.splitlines()}
    assert "neighbors" in traced.stdout and "psycopg" in imported
    assert not imported & {"numba", "scipy", "sklearn", "numpy", "pyarrow", "duckdb", "alembic", "pydantic"}


def test_events_are_pythons(itemcf, rec):
    log = "user,item,event,order_id\n1,1,buy,a\n1,2,buy,a\n2,1,view,\n,2,buy,b\n,3,buy,b\n"
    said = itemcf("load -", log)
    assert "no user: 2" in said and "'view' (rows: 1) has the weight 0.1" in said
    itemcf("record 2 3 --kind like --amount 2 --happened-at 2024-01-31")
    itemcf("record - 4 --basket b")
    itemcf("build")
    for line, expected in {
        "bought-together 2 --no-fill": rec.bought_together([2], fill=False),
        "recommend 1 --repeats only": rec.recommend(1, repeats="only"),
        "recommend 2 --basket 2": rec.recommend(2, basket=[2]),
    }.items():
        assert itemcf(f"{line} --json") == list(map(asdict, expected)) != []
    for line, words in {
        "1 --basket 2=1": "no ratings",
        "1 -": "by itself",
        "--basket 2 --repeats only": "USERS",
    }.items():
        assert words in itemcf(f"recommend {line}", status=2)


def test_with_text_ids_a_title_does_not_become_a_new_item(itemcf, rec, sql):
    rec.load([("ann", "SKU-1")])
    rec.load_items([("SKU-1", "Cake stand")])
    assert "title of item SKU-1" in itemcf("record bob 'Cake stand'", status=1)
    itemcf("record bob cake")
    itemcf("build")
    assert [row["item_id"] for row in itemcf("trending --exclude 'cake sta' --json")] == ["cake"]
    assert sql("SELECT item_id FROM events WHERE user_id = 'bob'") == [("cake",)]


def test_items_go_by_their_titles_and_unknown_ones_are_named(itemcf, live):
    live.load_items([(1, "Toy Story (1995)", "Cartoon"), (2, "Toy Story 2 (1999)", "Cartoon"), (4, "Heat", "Crime")])
    assert itemcf('similar "toy story" --json') == list(map(asdict, live.similar_items(1)))
    assert itemcf("tags --json") == [{"tag": "Cartoon", "items": 2}, {"tag": "Crime", "items": 1}]
    assert itemcf("audience Heat --json") == list(map(asdict, live.audience(4))) != []
    assert itemcf("recommend --basket Heat=5 --exclude-tags Cartoon --json") == list(
        map(asdict, live.recommend_for({4: 5}, exclude_tags=["Cartoon"]))
    )
    assert [row["item_id"] for row in itemcf("find-items story 2 --json")] == [2]
    assert itemcf("clusters --json") == list(map(asdict, live.clusters()))
    for line, words in {
        "similar 1995": "There is no item '1995'",
        "predict 1 Nonesuch": "There is no item 'Nonesuch'",
        "similar Jumanji": "There is no item 'Jumanji'",
        "trending --tags cartoons": "No item has the tag 'cartoons'. Some tags are: Cartoon.",
    }.items():
        assert words in itemcf(line, status=1)


def test_comparing_going_back_and_monitoring(itemcf, live):
    rows = itemcf("compare ridge=5,centering=none like=1 --json")
    assert {row["name"]: row["verdict"] for row in rows if row["metric"] == "rmse"}["like=1"] == "same"
    assert "SETTING=VALUE" in itemcf("compare ridge", status=2)
    assert "This is build 2" in itemcf("build --ridge 5 --no-use-time")
    assert [row["settings"] for row in itemcf("builds --json")] == ["--ridge 5.0 --no-use-time", "--preset tuned"]
    assert itemcf("build --like 1 --json")["settings"]["ridge"] == 30
    assert itemcf("recommend - --json") == [asdict(row) for row in live.recommend(None)]
    itemcf("rate 1 1 1700000000")
    assert itemcf("status --check --stale-after 0 --json", status=1)["failing"] == ["scale", "model"]


def test_a_write_takes_a_whole_title_and_results_are_said_in_words(itemcf, live, sql):
    live.load_items([(1, "Blue Harbour (1995)"), (2, "Blue Moon"), (3, "Twin"), (4, "Twin"), (5, "Sea, The")])
    assert "item 5" in itemcf("rate 901 'The Sea' 5")
    itemcf("rate 900 'blue harbour' 5")
    assert sql("SELECT item_id FROM ratings WHERE user_id = 900") == [(1,)]
    for title in ("Blue", "Twin"):
        assert "find-items" in itemcf(f"rate 900 {title} 5", status=1)
    assert "With neighbors=1, lists are the same, and predictions are" in itemcf("compare neighbors=1")
    assert f"{live.evaluate().hit_rate:.0%} had some of it" in itemcf("evaluate")


def test_sql_gives_values_as_they_are(itemcf):
    query = """sql "SELECT 9007199254740993::numeric a, 1.50 b, 2e-5::float8 c, 'NaN'::float8 d, 'x'::bytea e" """
    assert itemcf(query + "--json") == [{"a": 9007199254740993, "b": 1.5, "c": 2e-5, "d": "NaN", "e": "\\x78"}]
    assert itemcf(query).split()[-5:] == ["9007199254740993", "1.50", "2.0e-05", "nan", "\\x78"]
    assert "NOTICE: hello" in itemcf("""sql "DO 'BEGIN RAISE NOTICE ''hello''; END'" """)


@pytest.mark.parametrize(
    ("arguments", "way_out"),
    [
        (["BEGIN; CREATE TABLE lost ()"], "End it with COMMIT"),
        (["COPY (SELECT 1) TO STDOUT"], "needs psql"),
        (["SELECT 1 a, 2 a", "--json"], "Rename one"),
    ],
)
def test_sql_loses_nothing_in_silence(itemcf, arguments, way_out):
    result = subprocess.run([*ITEMCF, "sql", *arguments], capture_output=True, text=True)
    assert result.returncode and way_out in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize("arguments", ["export ratings", "trending --csv"])
def test_a_full_disk_is_one_message(itemcf, live, arguments):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([*ITEMCF, *arguments.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode and "No space left" in result.stderr and "Traceback" not in result.stderr


def test_a_newcomers_slips_are_read_as_meant_or_named(itemcf, rec, sql):
    rec.load([(user, f"{item}" if item > 1 else "A1") for user, item, _ in taste_ratings()])
    rec.load_items([("7", "Heat"), ("8", "7 (1995)")])
    assert "preset tuned with --no-use-content" in itemcf("build --no-use-content")
    assert "with --no-use-content" in itemcf("status")
    assert itemcf("recommend '3.0 ' --basket 5.0") == itemcf("recommend 3 --basket 5")
    assert itemcf("explain 3 9") == itemcf("explain 3 9 --recommendation")
    assert "for the id of Heat. 7 (1995) is item 8" in itemcf("similar 7")
    assert "User '999' is unknown" in itemcf("recommend 999")
    assert "unknown" not in itemcf("record 999 7.0") + itemcf("recommend 999")
    assert "'77.0' is unknown" in itemcf("record 998 77.0")
    assert "'Haet' is unknown" in itemcf("record 999 Haet")
    assert sql("SELECT item_id FROM events WHERE user_id = 999 ORDER BY 1") == [("7",), ("Haet",)]
    assert "Other recommenders here: " in itemcf("load - --schema a_first", CSV)
    assert "choose another with --schema: a_first, " in itemcf("recommend 3 --schema mistyped", status=1)
