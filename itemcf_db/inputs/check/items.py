"""What is particular to a table of items."""

import pyarrow as pa
import pyarrow.compute as pc

from itemcf_db.inputs.check import identifiers
from itemcf_db.inputs.check.staged import Part, Problem
from itemcf_db.inputs.guess.vocabulary import column_values
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.inputs.staging import Meaning
from itemcf_db.inputs.table import LIST_SEPARATOR
from itemcf_db.spellings import MAX_BOOST, availability

# MovieLens 100k's u.item has one flag per genre, in this order, after five other columns.
MOVIELENS_GENRES = [
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
]
# In a list as JSON, Python or PostgreSQL prints one. sql/values/_listed_tags.sql has these too.
DOUBLE_QUOTED = r'"(?:[^"\\]|\\.)*"'
QUOTED = DOUBLE_QUOTED + "|'[^']*'"
NAME = rf"""["']name["']\s*:\s*({QUOTED})"""
MEMBER = QUOTED + r"""|[^][{}"',\s][^][{}",]*"""
IN_BRACES = DOUBLE_QUOTED + r'|[^{}",\s][^{}",]*'  # PostgreSQL quotes with no apostrophes


def completed(part: Part) -> Part:
    """Columns of flags for genres become one of tags."""

    def genres(flags: list[pa.Array]) -> pa.Array:
        names = (pc.if_else(pc.equal(flag, "1"), name, "") for flag, name in zip(flags, MOVIELENS_GENRES, strict=True))
        return pc.binary_join_element_wise(*names, "|", null_handling="replace")

    table, roles = part
    rows = [row[5:] for row in table.sample]
    if table.names or not rows or not all(len(row) == len(MOVIELENS_GENRES) and {*row} <= {"0", "1"} for row in rows):
        return part
    return Part(table.merged(range(5, 5 + len(MOVIELENS_GENRES)), genres), roles | {"tags": roles.get("tags", 5)})


def meanings(part: Part, _: ReadOptions) -> dict[str, Meaning]:
    table, roles = part
    separators = "[,;]"
    if "tags" in roles and table.describe(roles["tags"]).endswith(":token_seq"):  # RecBole's
        separators = " "
    elif "tags" in roles and any("|" in cell for cell in column_values(table.sample, roles["tags"])):
        separators = "[|]"
    tags = {
        "_members": rf"""CASE WHEN regexp_matches(cell, '^\[\s*\{{') THEN regexp_extract_all(cell, $${NAME}$$, 1)
            WHEN regexp_full_match(cell, $$(?s)\{{.*[^']\}}$$) THEN regexp_extract_all(cell, $${IN_BRACES}$$)
            WHEN regexp_full_match(cell, '(?s)[\[{{].*[\]}}]') THEN regexp_extract_all(cell, $${MEMBER}$$) END""",
        "_listed": """list_transform(list_filter(_members, lambda member: member NOT IN ('null', 'NULL', 'None')),
            lambda member: CASE WHEN prefix(member, '"') AND json_valid(member) THEN (member ->> '$')
                                ELSE regexp_replace(member, $p$^["'](.*)["']$$p$, '\\1') END)""",
        "_split": f"""CASE WHEN prefix(cell, '{LIST_SEPARATOR}') THEN string_split(cell, '{LIST_SEPARATOR}')
            WHEN _listed IS NOT NULL THEN _listed
            WHEN contains(cell, '|') THEN string_split(cell, '|')
            ELSE regexp_split_to_array(cell, '{separators}') END""",
        "_tidy": "list_transform(_split, lambda tag: nfc_normalize(trim(replace(tag, chr(0), ''))))",
        "tag_list": "list_filter(_tidy, lambda tag: tag NOT IN ('', '\\N', '(no genres listed)'))",
    }
    return {
        "item": identifiers.meaning("item", table.typed),
        "title": Meaning({"title": "nfc_normalize(replace(cell, chr(0), ''))"}),
        "tags": Meaning(tags),
        "available": Meaning({"available_text": "lower(cell)"}),
        "boost": Meaning({"boost_text": "cell"}),
    }


def values(*_: object) -> str:
    """SQL for the staged columns, and for what is written."""
    return f"""*, coalesce(tag_list, []) AS tags, TRY_CAST(coalesce(boost_text, '1') AS DOUBLE) AS boost,
        {availability("available_text", "TRY_CAST(available_text AS DOUBLE)")} AS available"""


def problems(*_: object) -> list[Problem]:
    unreadable = "has an availability that is not true or false, or a number in stock"
    out_of_range = "has a boost that is not a number from 0 to a million"
    return [
        *identifiers.problems("item"),
        Problem("available IS NULL", unreadable, "available_text", "To ignore the column, pass --no-available."),
        Problem(f"(boost BETWEEN 0 AND {MAX_BOOST}) IS NOT TRUE", out_of_range, "boost_text"),
    ]


def shown(_: Part) -> dict[str, str]:
    return {"title": "title", "available": "available_text"}
