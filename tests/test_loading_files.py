"""A file as people save it gives the same table as a clean one, or a message that says why not."""

import bz2
import errno
import gzip
import io
import threading
import zipfile
from datetime import UTC, datetime

import openpyxl
import pytest

from itemcf_db import ItemCFError
from itemcf_db.inputs import staging
from itemcf_db.inputs.formats import text

CLEAN = "user_id,item_id,rating\n1,10,4.5\n2,20,3\n3,10,0\n"
BODY = CLEAN.split("\n", 1)[1]
YEAR_FIRST = "1,1,5,23/12/30 18:00\n2,1,5,24/01/02\n3,1,5,24/01/15\n"
ROWS = [(1, 10, 4.5), (2, 20, 3), (3, 10, 0)]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def workbook():
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet()
    for row in (["Ratings"], [], ["Customer ID", "SKU", "Stars"], *ROWS):
        sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


SAME = {
    **{f"separator {mark!r}": CLEAN.replace(",", mark) for mark in ("\t", ";", "|", " ", "::", ", ", "   ")},
    **{f"no header {mark!r}": BODY.replace(",", mark) for mark in (",", "\t", " ", "::")},
    **{f"line end {end!r}": CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n", "\n,,\n", "\n  \n")},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16")},
    "title": "Ratings, as exported\nExported on: 2024-01-31\n\n" + CLEAN,
    "title, no header": "My ratings export\n\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "fence": f"```csv\n{CLEAN}```\n",
    "quotes": '"user_id","item_id","rating"\n"1","10","4.5"\n"2", "20","3"\n"3","10","0"',
    "decimal comma": BODY.replace(",", ";").replace(".", ","),
    "decimal comma, spaces": "1 10 4,5\n2 20 3,0\n3 10 0,0\n",
    "quoted decimal comma": CLEAN.replace("4.5", '"4,5"'),
    "order and extras": 'Stars,note,MovieID,userId\n4.5,"a\nb, c",10,1\n3,,20,2\n0,"say ""hi""",10,3\n',
    "frame index and floats": ",user,item,rating\n0,1.0,10.0,4.5\n1,2.0,20.0,3.0\n2,3.0,10.0,0.0\n",
    "joined files": CLEAN + CLEAN,
    "one unknown name": CLEAN.replace("user_id", "wer"),
    "pandas' column numbers": ",0,1,2\n0,1,10,4.5\n1,2,20,3\n2,3,10,0\n",
    "stray quotes": 'user\titem\trating\tnote\n1\t10\t4.5\t"great\n2\t20\t3\tok\n3\t10\t0\t5"\n',
    "backslashed quotes": 'user;note;item;rating\n1;"a \\"b\\"; c";10;4.5\n2;;20;3\n3;;10;0\n',
    "hundreds of columns": "".join("x," * 300 + line for line in CLEAN.splitlines(keepends=True)),
    "tabs inside quotes": CLEAN.replace(",", "\t").replace("\n2\t", '\n"2\t"\t'),
    "bzip2": bz2.compress(CLEAN.encode()),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"ml/README.txt": "hello", "ml/movies.csv": "1,x", "ml/ratings.csv": CLEAN, "ml/tags.csv": "1,2"}),
    "json lines": "".join(f'{{"user": {u}, "asin": {i}, "overall": {r}, "x": [1]}}\n' for u, i, r in ROWS),
    "xlsx": workbook(),
}
REFUSED = {
    "nan": (CLEAN + "4,10,NaN\n5,10,inf\n", r"line 5 .*'NaN'.* 2 of 5 rows"),
    "words": (CLEAN.replace("4.5", "good"), r"line 2 .*'good'"),
    "first row bad, no header": (BODY.replace("4.5", "good"), r"line 1 .*'good'"),
    "line numbers count blanks and breaks": (
        'user,item,rating,note\n\n1,1,1,"a\nb"\n,2,2,c\n',
        "line 5 has no user id",
    ),
    "short row": (CLEAN + "4,10\n", "line 5 has no rating"),
    "bare decimal comma": (CLEAN + "4,10,3,5\n", "line 5 has more values"),
    "thousands": (CLEAN + '4,10,"1,234"\n', "thousands or decimals"),
    "totals": (CLEAN + "Total,40,7.5\n", "totals"),
    "rounded id": (CLEAN + "4,9.78014E+12,5\n", "drops digits"),
    "error cell": (CLEAN + "#N/A,10,5\n", "spreadsheet error"),
    "open quote": (CLEAN + '4,"10,5\n5,20",5\n', "line 5 opens a quote"),
    "line break": (CLEAN + '4,"10\n20",5\n', "line 5 has a line break"),
    "long id": (CLEAN + f"4,{'x' * 1001},5\n", "limit of 1,000 bytes"),
    "long line": (CLEAN + "x" * 2**21, "Line 5 .* longer than the limit"),
    "bomb": (gzip.compress(bytes(2**28 + 1), 9), "unpacks to more than the limit"),
    "cut archive": (gzip.compress(CLEAN.encode())[:-9], "cannot be read"),
    "picture": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\1\0\x81\x8d", "is not text"),
    "empty": ("", "is empty"),
    "header only": ("user,item,rating\n", "no rows"),
    "unknown names": (CLEAN.replace("user_id,item_id,rating", "a,b,c"), "--user and --item"),
    "unknown number": (CLEAN.replace("rating", "Bewertung"), "--rating 'Bewertung'.*--no-rating"),
    "twin columns": ("user,item,rating,Rating\n1,2,3,4\n", "two columns"),
    "day or month": ("user,item,rating,date\n1,1,1,01/02/2024\n", "--dates day-first"),
    "day and month": ("user,item,rating,date\n1,1,1,13/02/2024\n1,2,1,02/13/2024\n", "line 3 has a time"),
    "bad time": ("user,item,rating,date\n1,1,1,soon\n", "'soon'.*--no-time"),
    "row numbers": ("".join(f"{n},7,{n + 50},3\n" for n in range(12)), "looks like row numbers"),
    "column numbers or a rating": ("0,1,2\n7,8,3\n", "--header or --no-header"),
    "clicks": ("user,item,clicked\n1,1,True\n1,2,False\n", "--rating 'clicked'"),
    "unknown words": ("1,10,sniffed\n1,11,poked\n", "--no-rating"),
    "unknown names over dates": ("wer,was,wann\nann,x,2024-01-01\n", "--user and --item"),
    "unknown names over codes": ("wer,was\n" + "".join(f"u{n},pot\n" for n in range(5)), "--user and --item"),
    "thousands points": ("user;item;plays\n1;1;1.234\n1;2;17\n", "--decimal"),
    "null among numbers": (CLEAN + "NULL,10,5\n", "line 5 .*'NULL'"),
    "nested": ('{"user": 1, "item": [10, 11]}\n', "a list or an object"),
    "a list in a cell": (CLEAN + '4,"10,11",5\n', "line 5 .*'10,11'.*--item-type text"),
    "a list in each cell": ('user,item\n1,"[10, 11]"\n2,"[10, 12]"\n', "line 2 has a list.*--item-type text"),
    "year first or last": (f"user,item,rating,date\n{YEAR_FIRST}", "--dates year-first"),
    "bad json": ('{"user": 1, "item": 2}\n{"user": 1,\n', "Line 2 .* not JSON"),
}


@pytest.fixture
def save(tmp_path):
    def write(content, name="some [file]*.dat"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.fixture
def stored(sql):
    return lambda columns="user_id, item_id, rating": sql(f"SELECT {columns} FROM ratings ORDER BY user_id, item_id")


@pytest.mark.parametrize("form", SAME)
def test_same_table(rec, save, stored, form):
    rec.load(save(SAME[form]))
    assert stored() == ROWS


@pytest.mark.parametrize("form", REFUSED)
def test_refusal_names_the_cause_and_writes_nothing(rec, save, form):
    content, message = REFUSED[form]
    with pytest.raises(ItemCFError, match=message):
        rec.load(save(content))
    assert rec.status().user_type is None


@pytest.mark.parametrize(
    "spelling",
    [
        "1706704200",
        "1706704200000",
        "2024-01-31T12:30:00Z",
        "2024-01-31 14:30:00+02:00",
        "2024-01-31 12:30",
        "2024/01/31 12:30:00",
        "31/01/2024 12:30",
        "1/31/2024 12:30 PM",
        "31.01.2024 12:30:00",
        "1/31/24 12:30",
        "31 Jan 2024 12:30",
        "31-Jan-24 12:30",
        '"January 31, 2024 12:30"',
        "45322.520833333",
        "20240131123000",
        "202401311230",
        "2024-01-31 12:30:00+00",
        "2024-01-31T12:30:00.000",
        "2024-01-31T07:30:00-05:00",
        '"1,706,704,200"',
        "1\u00a0706\u202f704 200",
    ],
)
def test_times(rec, save, stored, spelling):
    rec.load(save(f"user,item,rating,timestamp\n1,1,5,{spelling}\n2,1,5,\n"))
    assert stored("rated_at") == [(datetime(2024, 1, 31, 12, 30, tzinfo=UTC),), (None,)]


def test_day_and_month_are_settled_by_other_rows_or_the_flag(rec, save, stored):
    rec.load(save("user,item,rating,date\n1,1,5,01/02/2024\n2,1,5,13/02/2024\n"))
    rec.load(save("user,item,rating,date\n3,1,5,01/02/2024\n"), dates="month-first")
    assert [at.month for (at,) in stored("rated_at")] == [2, 2, 1]


@pytest.mark.parametrize(
    ("rows", "dates", "first"),
    [
        (YEAR_FIRST, "year-first", (2023, 12, 30, 18)),
        (YEAR_FIRST, "day-first", (2030, 12, 23, 18)),
        ("1,1,5,30/12/23\n2,1,5,02/01/24\n3,1,5,15/01/24\n", None, (2023, 12, 30)),
        ("1,1,5,30/12/98\n2,1,5,29/01/24\n", None, (1998, 12, 30)),
        ("1,1,5,03/05/10\n2,1,5,12/25/13\n3,1,5,04/02/24\n", None, (2010, 3, 5)),
        ("1,1,5,2019\n2,1,5,2024\n", None, (2019, 1, 1)),
    ],
)
def test_short_and_bare_years(rec, save, stored, rows, dates, first):
    rec.load(save(f"user,item,rating,date\n{rows}"), dates=dates)
    assert stored("rated_at")[0] == (datetime(*first, tzinfo=UTC),)


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (["007", "7", "NA", "null"], "text"),
        (["9223372036854775807", "-5", "1234567890123456789"], "bigint"),
        (["9223372036854775808", "1"], "text"),
        (["1e3", "+1", "1_0", "1.0", "1", "0x1"], "text"),
        (["123e4567-e89b-12d3-a456-426614174000"], "uuid"),
    ],
)
def test_ids_stay_exact(rec, save, stored, written, kind):
    assert rec.load(save("".join(f"1,{item},5\n" for item in written))).id_types["item"] == kind
    assert sorted(item for (item,) in stored("item_id::text")) == sorted(written)


@pytest.mark.parametrize("separator", [",", "::"])
def test_plain_chunks_and_odd_ones_make_one_table(rec, save, stored, monkeypatch, separator):
    monkeypatch.setattr(text, "CHUNK", 64)
    plain = "".join(f"{n},7,3.5\n" for n in range(100, 130))
    content = f"1,7,1\n{plain}2,007,2\n1,7, 2\n2,7,4\n\n{plain}2,7,5\n".replace(",", separator)
    assert rec.load(save(content)).id_types == {"user": "bigint", "item": "text"}
    assert stored() == [(1, "7", 2), (2, "007", 2), (2, "7", 5), *((n, "7", 3.5) for n in range(100, 130))]
    with pytest.raises(ItemCFError, match=r"line 67 .*beyond the limit"):
        rec.load(save(content + "3,7,1e16\n".replace(",", separator)))


def test_a_stray_trailing_separator_in_one_line(rec, save):
    assert (
        rec.load(save("0\t50\t5\t881250949\n0\t172\t5\t881250949\n0\t133\t1\t881250949\t\n1\t2\t3\t891717742\n")).rows
        == 4
    )


@pytest.mark.parametrize(
    "content",
    [
        "a,x\nb,y\n",
        "a,x,1700000000\nb,y,1700000001\n",
        "InvoiceNo,CustomerID,StockCode,UnitPrice\n1,a,x,2.5\n2,b,y,3\n",
    ],
)
def test_event_logs(rec, save, stored, content):
    assert "rating" not in rec.load(save(content)).columns
    assert stored() == [("a", "x", 1), ("b", "y", 1)]


def test_columns_by_name_or_position(rec, save, stored):
    load = rec.load(save("c,b,a\n4.5,10,1\n"), user="a", item=2, rating="1")
    assert (load.columns, stored()) == ({"user": "a", "item": "b", "rating": "c"}, ROWS[:1])
    with pytest.raises(ItemCFError, match="no column 'd'"):
        rec.load(save(CLEAN), user="d")


def test_skip_bad_and_dry_run(rec, save, stored, tmp_path):
    path = save(CLEAN + "4,10,=cmd()\n,10,1\n")
    assert (rec.load(path, skip_bad=True, dry_run=True).rows, rec.status().user_type) == (3, None)
    load = rec.load(path, skip_bad=True)
    assert (load.skipped, stored()) == (2, ROWS)
    assert ",5,has a rating that is not a finite number,4,10,'=cmd()," in (tmp_path / load.rejects).read_text()
    assert rec.load(path, skip_bad=True).rejects != load.rejects


def test_several_files_are_all_or_nothing(rec, save, stored):
    first = save(CLEAN, "a.csv")
    with pytest.raises(ItemCFError, match=r"b\.csv, line 1"):
        rec.load([first, save("1;10;x\n2;10;1\n", "b.csv")])
    rec.load([first, save("1;10;2\n", "b.csv")])
    assert stored() == [(1, 10, 2), *ROWS[1:]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_titles_keep_accents_and_quotes_across_chunks(rec, save, sql, monkeypatch, encoding):
    monkeypatch.setattr(text, "CHUNK", 64)
    plain = "".join(f"{n}\tPlain {n}\t\n" for n in range(10, 40))
    odd = '1\t"Weird Al" Live\ta|b\n2\t"Two\n' + "long\n" * 30 + 'lines"\t\n3\tAmélie €\t(no genres listed)\n'
    rec.load_items(save(f"id\tname\tgenres\n{plain}{odd}".encode(encoding)))
    assert sql("SELECT title, tags FROM items WHERE item_id < 10 ORDER BY item_id") == [
        ('"Weird Al" Live', ["a", "b"]),
        ("Two\n" + "long\n" * 30 + "lines", []),
        ("Amélie €", []),
    ]


def test_a_file_of_some_columns_leaves_the_others(rec, save, sql):
    rec.load_items(save("sku,title,tags\n1,Ame\u0301lie,\"['a', 'b c']\"\n"))
    rec.load_items(save("sku,in stock\n1,no\n"))
    assert sql("SELECT item_id, title, tags, available FROM items") == [(1, "Amélie", ["a", "b c"], False)]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("user;item;plays\n1;1;1.234\n1;2;17,5\n", {"decimal": "comma"}, [(1, 1, 1234), (1, 2, 17.5)]),
        ('user,item,plays\n1,1,"1,234.5"\n', {"decimal": "point"}, [(1, 1, 1234.5)]),
        ("user;item;plays\n1;1;1\u00a0234\n1;2;12 345,5\n", {}, [(1, 1, 1234), (1, 2, 12345.5)]),
        ("user,item,liked\n1,1,Yes\n1,2,no\n", {}, [(1, 1, 1), (1, 2, 0)]),
        ("0,1,2\n7,8,3\n", {"header": True}, [(7, 8, 3)]),
        ("0,1,2\n7,8,3\n", {"header": False}, [(0, 1, 2), (7, 8, 3)]),
        ("0,1,2\n0,2,3\n", {}, [(0, 1, 2), (0, 2, 3)]),
        ("wer,was\nann,pot\n", {"header": True, "user": 1, "item": 2}, [("ann", "pot", 1)]),
        ("1,2,3\n2,1,3\n", {"user": "2", "item": "1"}, [(1, 2, 3), (2, 1, 3)]),
    ],
)
def test_what_settles_an_ambiguous_file(rec, save, stored, content, options, expected):
    rec.load(save(content), **options)
    assert stored() == expected


def test_a_date_column_with_a_time_column(rec, save, stored):
    rec.load(save("user,item,rating,date,time\n1,1,5,2024-01-31,12:30:00\n"))
    assert stored("rated_at") == [(datetime(2024, 1, 31, 12, 30, tzinfo=UTC),)]


def test_a_second_file_with_no_header_is_not_guessed_at(rec, save):
    with pytest.raises(ItemCFError, match="usual order"):
        rec.load([save("item,user,rating\n12,1,4\n", "a.csv"), save("10,1,5\n", "b.csv")])


@pytest.mark.parametrize("content", [CLEAN, BODY])
def test_ratings_are_not_taken_for_titles(rec, save, content):
    with pytest.raises(ItemCFError, match="--title"):
        rec.load_items(save(content))


def test_other_layouts_of_items(rec, save, sql):
    rec.load_items(save("1,2003,Dinosaur Island\n"))
    rec.load_items(save("""id,title,genres\n2,Two,"[{'id': 16, 'name': 'Sci Fi'}, {'id': 3, 'name': 'War'}]"\n"""))
    assert sql("SELECT title, tags FROM items ORDER BY item_id") == [
        ("Dinosaur Island", []),
        ("Two", ["Sci Fi", "War"]),
    ]


def test_whole_numbers_join_items_with_text_ids(rec, save, stored):
    rec.load_items(save("item,title\nabc,A\n"))
    rec.load(save(CLEAN))
    assert stored() == [(user, str(item), rating) for user, item, rating in ROWS]


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), ItemCFError)]
)
def test_a_failure_while_staging_is_not_blamed_on_the_file(rec, save, monkeypatch, failure, raised):
    def fail(*_):
        raise failure

    monkeypatch.setattr(staging, "_plain_values", fail)
    with pytest.raises(raised, match=r"^$|TMPDIR"):
        rec.load(save(CLEAN))


def test_a_refusal_leaves_no_thread(rec, save):
    before = threading.active_count()
    with pytest.raises(ItemCFError) as kept:
        rec.load(save(CLEAN), user="nope")
    assert kept.traceback and threading.active_count() == before
