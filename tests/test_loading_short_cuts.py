"""The quick ways through a file give what the general way gives."""

import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from itemcf_db.inputs import reading, staging
from itemcf_db.inputs.check import sorting
from itemcf_db.inputs.formats import delimited, json_text, text
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.workspace import workspace

cells = st.sampled_from(["", "1", "a b", " x ", "é", '"q"', '"a,b"', '"say ""hi"""', '""', '5"', '"a" b', '"', "a:b"])
ids = st.sampled_from(["0", "7", "42", "9223372036854775807"] * 9 + ["007", "-0", "+1", "0x1", "1.0", "9" * 19, ""])
numbers = st.sampled_from(
    ["0", "4.5", "-2", "1e3", ".5", "5.", "1700000000", "0.1234567890123456789", "017"] * 4
    + ["+3", "1e999", "1e-999", "nan", "inf", "0x10", "1_0", "1e", ""]
)
times = numbers | st.sampled_from(
    ["2024-01-31", "2024-01-31 12:30", "2024-01-31T12:30:05.25", "2024-02-30", "2024-01-31T12", "2024-01-31 24:00:00"]
)


def split(chunk, separator):
    """Cells are trimmed later on, and a blank one is as good as none."""
    rows = {}
    for lines, columns, overflow in delimited.split(iter([(1, chunk)]), separator, 2, [0, 1]):
        for at, line in enumerate(lines.to_pylist()):
            cells = [(column[at].as_py() or "").strip() for column in columns.values()]
            rows[line] = (*cells, bool(overflow and overflow[at].as_py()))
    return rows


@settings(max_examples=400)
@given(st.lists(st.lists(cells, max_size=3), min_size=1, max_size=3), st.sampled_from([",", "\t", "::", " "]))
def test_arrow_splits_lines_as_the_careful_reader_does(monkeypatch, rows, separator):
    chunk = "".join(separator.join(row) + "\n" for row in rows)
    quick = split(chunk, separator)
    with monkeypatch.context() as patch:
        patch.setattr(delimited, "_regular_rows", lambda *_: None)
        assert split(chunk, separator) == quick


def test_regular_quotes_take_the_short_cut(monkeypatch):
    monkeypatch.setattr(delimited, "batches_of_rows", lambda *_: [])
    assert split('"1","a,""b"""\n\n2,\n', ",") == {1: ("1", 'a,"b"', False), 2: ("", "", False), 3: ("2", "", False)}


def staged(path, wanted):
    with workspace() as space:
        found = reading._stage_all(space, path, wanted, ReadOptions(encoding="utf-8"))
        problems = [problem.test for problem in found.problems]
        columns = ["line", found.shown["user"], found.shown["item"], "value", "moment"]
        return space.engine.sql(
            f"SELECT {', '.join(columns)}, list_position([{', '.join(problems)}], true) FROM staged"
        ).fetchall()


@settings(max_examples=40)
@given(st.tuples(ids, ids, numbers, times), st.sampled_from([3, False]))
@example(("0", "7", "4.5", "1700000000"), False)
def test_plain_values_are_staged_as_any_others(tmp_path, monkeypatch, row, rating):
    path, wanted = tmp_path / "ratings.csv", Wanted.ratings(False, user=1, item=2, rating=rating, time=4)
    path.write_text(f"1,2,3,{row[3] or 1}\n{','.join(row)}\n")
    quick = staged(path, wanted)
    with monkeypatch.context() as patch:
        patch.setattr(staging, "_plain_values", lambda *_: None)
        assert str(staged(path, wanted)) == str(quick)


@settings(max_examples=20)
@given(st.lists(st.sampled_from([1, 2.5, 2**63, "7", "2024-01-31", None, True, [1]]), min_size=4, max_size=4))
def test_arrow_reads_json_lines_as_python_does(tmp_path, monkeypatch, values):
    monkeypatch.setattr(text, "CHUNK", 64)
    rows = [{"user": 1, "item": "x", "rating": 3, "time": 5}] * 4
    path, wanted = tmp_path / "ratings.jsonl", Wanted.ratings()
    path.write_text(
        "".join(json.dumps(row) + "\n" for row in [*rows, *[dict(zip(rows[0], values, strict=True))] * 5, *rows])
    )
    quick = staged(path, wanted)
    with monkeypatch.context() as patch:
        patch.setattr(json_text, "_typed_like", lambda *_: None)
        assert staged(path, wanted) == quick


@pytest.mark.parametrize("most_ranked", [0, 3, 1000])
def test_text_ids_are_sorted_alike_with_and_without_ranks(monkeypatch, most_ranked):
    monkeypatch.setattr(sorting, "MOST_RANKED", most_ranked)
    monkeypatch.setattr(sorting, "BATCH_ROWS", 7)
    rows = [(f"u{number * 7 % 23}", "éaZ"[number % 3], number) for number in range(200)]
    with reading.read(rows, Wanted.ratings(), ReadOptions(), None) as checked:
        found = [tuple(row.values())[:3] for batch in checked.ratings() for row in batch.to_pylist()]
    assert found == sorted({row[:2]: row for row in rows}.values())
