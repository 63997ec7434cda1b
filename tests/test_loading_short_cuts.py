"""The quick ways through a file give what the general way gives."""

import pyarrow as pa
from hypothesis import example, given, settings
from hypothesis import strategies as st

from itemcf_db.inputs import delimited, plain_numbers
from itemcf_db.inputs.cells import Cells
from itemcf_db.inputs.columns import Wanted
from itemcf_db.inputs.ratings import RatingsStage
from itemcf_db.inputs.workspace import workspace

cells = st.sampled_from(["", "1", "a b", " x ", "é", '"q"', '"a,b"', '"say ""hi"""', '""', '5"', '"a" b', '"', "a:b"])
ids = st.sampled_from(["0", "7", "42", "9223372036854775807"] * 9 + ["007", "-0", "+1", "0x1", "1.0", "9" * 19, ""])
numbers = st.sampled_from(
    ["0", "4.5", "-2", "1e3", ".5", "5.", "1700000000", "0.1234567890123456789", "017"] * 4
    + ["+3", "1e999", "1e-999", "nan", "inf", "0x10", "1_0", "1e", ""]
)


def tidied(batches):
    """Cells are trimmed later on, and blank ones at the end of a row count for nothing."""
    rows = {line: row for batch in batches for line, row in batch.head(100).items()}
    return {line: delimited.trimmed(row) for line, row in rows.items()}


@settings(max_examples=400)
@given(st.lists(st.lists(cells, max_size=3), min_size=1, max_size=3), st.sampled_from([",", "\t", "::"]))
def test_arrow_splits_lines_as_the_careful_reader_does(rows, separator):
    lines = [separator.join(row) + "\n" for row in rows]
    careful = Cells.batches(delimited._quoted_rows(1, lines, separator))
    assert tidied(delimited.split_cells([(1, "".join(lines))], separator)) == tidied(careful)


def test_regular_quotes_take_the_short_cut():
    (batch,) = delimited.split_cells([(1, '"1","a,""b"""\n\n2,\n')], ",")
    assert isinstance(batch.rows, pa.StructArray)
    assert tidied([batch]) == {1: ["1", 'a,"b"'], 2: [], 3: ["2"]}


def staged(path, wanted):
    """The staged rows, and how many of them took the short cut."""
    with workspace() as (engine, scratch):
        stage = RatingsStage(engine, scratch, wanted)
        stage.read(path, "utf-8")
        columns = ", ".join(["line", *stage.shown().values(), "rated_at", stage.bad_rows.first_problem])
        plain = [engine.read_parquet(str(file)).shape[0] for file in scratch.glob("*plain*")]
        return engine.sql(f"SELECT {columns} FROM staged ORDER BY line").fetchall(), sum(plain)


@settings(max_examples=40)
@given(st.tuples(ids, ids, numbers, numbers), st.sampled_from([3, False]))
@example(("0", "7", "4.5", "1700000000"), False)
def test_plain_numbers_are_staged_as_any_others(tmp_path, monkeypatch, row, rating):
    path, wanted = tmp_path / "ratings.csv", Wanted.ratings(False, user=1, item=2, rating=rating, time=4)
    path.write_text(f"1,2,3,1600000000\n{','.join(row)}\n")
    quick, short_cut = staged(path, wanted)
    with monkeypatch.context() as patch:
        patch.setattr(plain_numbers, "set_aside", lambda rows, *_: rows)
        assert staged(path, wanted) == (quick, 0)
    assert short_cut == 2 or row != ("0", "7", "4.5", "1700000000")
