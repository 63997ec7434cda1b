"""SQL that keeps ids exact. An id is staged as a number where it is one, and as text where that differs."""

import re
from dataclasses import dataclass

from itemcf_db.ids import MAX_ID_BYTES, UUID_PATTERN, IdType, misfit
from itemcf_db.inputs.check.staged import Problem
from itemcf_db.inputs.guess.vocabulary import TOTALS
from itemcf_db.inputs.staging import INTEGER, Meaning
from itemcf_db.inputs.table import LIST_SEPARATOR
from itemcf_db.spellings import PLACEHOLDERS
from itemcf_db.workspace import literal

EVERY_DIGIT = "[0-9][.][0-9]{18}e[+](0[0-9]|1[0-4])"  # as NumPy's savetxt writes a number
# What an id's text may look like. It is judged once for each spelling, and most have no look.
LOOKS = {
    "uuid": UUID_PATTERN,
    "missing": r"\\N",
    "placeholder": "|".join(map(re.escape, PLACEHOLDERS)),
    "numerals": r"[\[({]?\d+(, ?\d+)+[\])}]?",  # a list, or grouped digits
    "totals": TOTALS,
    "nested": f"{LIST_SEPARATOR}.*",
    "broken": r".*[\x00\n].*",
    "float": r"[0-9][.,][0-9]+[eE]\+[0-9]+|[0-9]{16,}[.]0",
    "error": "#(N/A|REF!|VALUE!|NAME[?]|DIV/0!|NUM!|NULL!)",
    "unclosed": '"[^"]*',
}
NO_ID_ADVICE = "If another column has an id on every row, name it with --{}."
# What is wrong with a row whose id has this look, and advice.
FAULTS = {
    "long": (f"has an id longer than the limit of {MAX_ID_BYTES:,} bytes", ""),
    "nested": ("has a list or an object for its {} id", "Give one row per user and item."),
    "broken": ("has a line break or a NUL in its {} id", ""),
    "float": ("has its {} id saved as a floating-point number, which drops digits", "Save ids as text."),
    "error": ("has a spreadsheet error for its {} id", ""),
    "unclosed": ("opens a quote in its {} id and does not close it", ""),
}


def meaning(role: str, typed: bool, nobody: tuple[str, ...] = ()) -> Meaning:
    """`nobody` holds the words that stand for no id."""
    looks = {look: pattern for look, pattern in LOOKS.items() if not (typed and look == "unclosed")}

    def matches(pattern: str) -> str:
        return f"regexp_full_match({role}_text, '(?s){pattern}')"

    whole = "if(suffix(_id, ',0'), _id[:-3], _id)"  # 17850,0, where the decimal mark is a comma
    is_whole_float = f"regexp_full_match(_id, '{EVERY_DIGIT}') AND TRY_CAST(_id AS DOUBLE) = _cast"
    first_look = " ".join(f"WHEN {matches(pattern)} THEN '{look}'" for look, pattern in looks.items())
    # A cast that fails is slow, and so is a pattern: the guards spare most ids both.
    steps = {
        "_id": unless_among(nobody),
        "_cast": f"CASE WHEN _id < ':' THEN TRY_CAST({whole} AS BIGINT) END",
        f"{role}_text": f"""CASE WHEN _cast::VARCHAR IS NOT DISTINCT FROM _id THEN NULL
            WHEN _cast IS NOT NULL AND {is_whole_float} THEN NULL ELSE _id END""",
        f"{role}_number": f"""CASE WHEN _cast IS NULL OR {role}_text IS NULL
            OR {matches("(0|-?[1-9][0-9]{0,14})[.,]0+")} THEN _cast END""",
        f"{role}_look": f"""CASE WHEN strlen({role}_text) > {MAX_ID_BYTES} THEN 'long'
            WHEN {matches("|".join(looks.values()))} THEN CASE {first_look} END END""",
    }
    return Meaning(steps, {INTEGER: f"{role}_number"})


def unless_among(spellings: tuple[str, ...]) -> str:
    return f"if(cell IN [{', '.join(map(literal, spellings))}], NULL, cell)" if spellings else "cell"


def shown(role: str) -> str:
    return f"coalesce({role}_text, {role}_number::VARCHAR)"


def problems(role: str, excuse: str = "false") -> list[Problem]:
    """`excuse` is SQL that is true for a row that needs no such id."""
    return [
        Problem(
            f"({_is_blank(role)} OR {role}_look = 'missing') AND NOT {excuse}",
            f"has no {role} id",
            advice=NO_ID_ADVICE.format(role),
        ),
        *(
            Problem(f"{role}_look = '{look}'", wrong.format(role), shown(role), advice)
            for look, (wrong, advice) in FAULTS.items()
        ),
        Problem(f"{role}_look = 'totals' AND line = last_line", "is a row of totals", shown(role)),
    ]


def _is_blank(role: str) -> str:
    return f"{role}_number IS NULL AND {role}_text IS NULL"


@dataclass(frozen=True, kw_only=True)
class IdColumn:
    """What the usable rows' ids look like."""

    role: str
    all_numbers: bool = False
    any_numbers: bool = False
    numbers_with_gaps: bool = False
    """Whole numbers, but for the likes of NULL and 10,11. Those are faults, and no reason to make the rest text."""
    all_uuids: bool = False
    strings: bool

    @staticmethod
    def survey(role: str) -> str:
        def every(test: str) -> str:
            """Guests have no id to judge by."""
            return f"bool_and(({test} OR {_is_blank(role)}) IS TRUE)"

        is_number = f"{role}_number IS NOT NULL"
        has_numerals = f"bool_or({is_number} OR {role}_look = 'numerals') IS TRUE OR bool_and({role}_text IS NULL)"
        with_gaps = every(f"{is_number} OR {role}_look IN ('numerals', 'placeholder')")
        all_uuids = every(f"{role}_look = 'uuid'")
        return f"""struct_pack(all_numbers := {every(is_number)}, any_numbers := bool_or({is_number}),
            numbers_with_gaps := ({has_numerals}) AND {with_gaps}, all_uuids := {all_uuids})"""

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
        if not self.any_numbers:  # a bare column is far quicker to rank
            return f"{self.role}_text"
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
            f"{self.role}_look = 'numerals'",
            f"has a list or grouped digits for its {self.role} id",
            shown(self.role),
            f"Give one plain id to a row. If such ids are meant, load into a schema made with "
            f"`itemcf init --{self.role}-type text`.",
        )
        placeholder = Problem(
            f"{self.role}_look = 'placeholder'", f"has a word that stands for no {self.role}", shown(self.role)
        )
        return [listed, placeholder, Problem(tests[id_type], wrong, shown(self.role), misfit(self.role, id_type))]
