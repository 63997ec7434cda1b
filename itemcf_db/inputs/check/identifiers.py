"""SQL that keeps ids exact. An id is staged as a number where it is one, and as text where that differs."""

from dataclasses import KW_ONLY, dataclass

from itemcf_db.ids import MAX_ID_BYTES, UUID_PATTERN, IdType, misfit
from itemcf_db.inputs.check.bad_rows import Problem
from itemcf_db.inputs.guess.vocabulary import TOTALS
from itemcf_db.inputs.staging import INTEGER, Meaning
from itemcf_db.inputs.table import LIST_SEPARATOR
from itemcf_db.spellings import PLACEHOLDERS

EVERY_DIGIT = "[0-9][.][0-9]{18}e[+](0[0-9]|1[0-4])"  # as NumPy's savetxt writes a number
NUMBERS_WITH_COMMAS = r"[\[({]?\d+(, ?\d+)+[\])}]?"  # a list, or grouped digits
# A pattern, what is wrong with a row whose id matches it, and advice.
MISSPELLINGS = [
    (f"{LIST_SEPARATOR}.*", "has a list or an object for its {} id", "Give one row per user and item."),
    (r".*[\x00\n].*", "has a line break or a NUL in its {} id", ""),
    (
        r"[0-9][.,][0-9]+[eE]\+[0-9]+|[0-9]{16,}[.]0",
        "has its {} id saved as a floating-point number, which drops digits",
        "Save ids as text.",
    ),
    ("#(N/A|REF!|VALUE!|NAME[?]|DIV/0!|NUM!|NULL!)", "has a spreadsheet error for its {} id", ""),
    ('"[^"]*', "opens a quote in its {} id and does not close it", ""),  # last, since typed values are spared it
]


def meaning(role: str, typed: bool, given: str = "cell") -> Meaning:
    patterns = [pattern for pattern, _, _ in MISSPELLINGS[: -1 if typed else None]]

    def matches(pattern: str) -> str:
        return f"regexp_full_match({role}_text, '(?s){pattern}')"

    whole = "if(suffix(_id, ',0'), _id[:-3], _id)"  # 17850,0, where the decimal mark is a comma
    is_whole_float = f"regexp_full_match(_id, '{EVERY_DIGIT}') AND TRY_CAST(_id AS DOUBLE) = _cast"
    # A cast that fails is slow, and so is a pattern: the guards spare most ids both.
    steps = {
        "_id": given,
        "_cast": f"CASE WHEN _id < ':' THEN TRY_CAST({whole} AS BIGINT) END",
        f"{role}_text": f"""CASE WHEN _cast::VARCHAR IS NOT DISTINCT FROM _id THEN NULL
            WHEN _cast IS NOT NULL AND {is_whole_float} THEN NULL ELSE _id END""",
        f"{role}_number": f"""CASE WHEN _cast IS NULL OR {role}_text IS NULL
            OR {matches("(0|-?[1-9][0-9]{0,14})[.,]0+")} THEN _cast END""",
        f"{role}_misspelling": f"""CASE WHEN {matches("|".join(patterns))} THEN
            CASE {" ".join(f"WHEN {matches(pattern)} THEN {at}" for at, pattern in enumerate(patterns))} END END""",
    }
    return Meaning(steps, {INTEGER: f"{role}_number"})


def shown(role: str) -> str:
    return f"coalesce({role}_text, {role}_number::VARCHAR)"


def problems(role: str, excuse: str = "false") -> list[Problem]:
    """`excuse` is SQL that is true for a row that needs no such id."""
    text, value = f"{role}_text", shown(role)
    return [
        Problem(rf"{role}_number IS NULL AND coalesce({text} = '\N', true) AND NOT {excuse}", f"has no {role} id"),
        Problem(
            f"strlen({text}) > {MAX_ID_BYTES}", f"has an id longer than the limit of {MAX_ID_BYTES:,} bytes", value
        ),
        *(
            Problem(f"{role}_misspelling = {at}", wrong.format(role), value, advice)
            for at, (_, wrong, advice) in enumerate(MISSPELLINGS)
        ),
        Problem(f"line = last_line AND regexp_full_match({text}, '{TOTALS}')", "is a row of totals", value),
    ]


@dataclass(frozen=True)
class IdColumn:
    """What the usable rows' ids look like."""

    role: str
    all_numbers: bool
    numbers_with_gaps: bool
    """Whole numbers, but for the likes of NULL and 10,11. Those are faults, and no reason to make the rest text."""
    all_uuids: bool
    _: KW_ONLY
    strings: bool

    @staticmethod
    def survey(role: str) -> str:
        is_uuid = f"if(strlen({role}_text) = 36, regexp_full_match({role}_text, '{UUID_PATTERN}'), false)"
        is_number = f"{role}_number IS NOT NULL"
        lists = f"regexp_full_match({role}_text, '{NUMBERS_WITH_COMMAS}')"
        numerals = f"CASE WHEN {is_number} THEN true WHEN contains({role}_text, ',') THEN {lists} ELSE false END"

        def every(test: str) -> str:
            """Guests have no id to judge by."""
            return f"bool_and({test} OR {role}_text IS NULL AND {role}_number IS NULL)"

        has_numerals = f"(bool_or({numerals}) OR bool_and({role}_text IS NULL))"
        with_gaps = f"{has_numerals} AND {every(f'{numerals} OR {role}_text IN {PLACEHOLDERS}')}"
        return f"[{every(is_number)}, {with_gaps}, {every(is_uuid)}]"

    @property
    def natural_type(self) -> IdType:
        if self.strings:
            return "text"
        return "bigint" if self.numbers_with_gaps else "uuid" if self.all_uuids else "text"

    def value(self, id_type: IdType) -> str:
        if id_type == "bigint":
            return f"{self.role}_number"
        if id_type == "uuid":
            return f"unhex(replace({self.role}_text, '-', ''))"
        # 17850.0 is 17850 only in a column of whole numbers: among other text it may be meant.
        return f"{self.role}_number::VARCHAR" if self.all_numbers and not self.strings else shown(self.role)

    def misfits(self, id_type: IdType) -> list[Problem]:
        tests = {}
        if not self.all_numbers:
            tests["bigint"] = f"{self.role}_number IS NULL AND {self.role}_text IS NOT NULL"
        if not self.all_uuids:
            tests["uuid"] = f"NOT regexp_full_match(lower({shown(self.role)}), '{UUID_PATTERN}')"
        wrong = f"has {'a user' if self.role == 'user' else 'an item'} id that does not fit"
        if id_type not in tests:
            return []
        listed = Problem(
            f"regexp_full_match({self.role}_text, '{NUMBERS_WITH_COMMAS}')",
            f"has a list or grouped digits for its {self.role} id",
            shown(self.role),
            f"Give one plain id to a row. If such ids are meant, load into a schema made with "
            f"`itemcf init --{self.role}-type text`.",
        )
        placeholder = Problem(
            f"{self.role}_text IN {PLACEHOLDERS}", f"has a word that stands for no {self.role}", shown(self.role)
        )
        return [listed, placeholder, Problem(tests[id_type], wrong, shown(self.role), misfit(self.role, id_type))]
