"""SQL that keeps ids exact. An id is staged as a number where it is one, and as text where that differs."""

from dataclasses import dataclass

from itemcf_db.ids import MAX_ID_BYTES, UUID_PATTERN, IdType, misfit


def staged(role: str) -> dict[str, str]:
    """Steps from the text column named `role`. Those that start with _ are not kept."""
    return {
        f"_{role}_cast": f"TRY_CAST({role} AS BIGINT)",
        f"{role}_text": f"CASE WHEN _{role}_cast::VARCHAR IS DISTINCT FROM {role} THEN {role} END",
        f"{role}_number": f"""CASE WHEN {role}_text IS NULL
            OR regexp_full_match({role}_text, '(0|-?[1-9][0-9]{{0,14}})[.]0+') THEN _{role}_cast END""",
    }


def shown(role: str) -> str:
    return f"coalesce({role}_text, {role}_number::VARCHAR)"


def problems(role: str) -> list[tuple[str, str, str]]:
    """Each is a test, what is wrong, and the value to show."""
    text, value = f"{role}_text", shown(role)
    return [
        (f"{role}_number IS NULL AND {text} IS NULL", f"has no {role} id", "NULL"),
        (
            f"strlen({text}) > {MAX_ID_BYTES}",
            f"has a {role} id longer than the limit of {MAX_ID_BYTES:,} bytes",
            value,
        ),
        (rf"regexp_matches({text}, '[\x00\n]')", f"has a line break or a NUL in its {role} id", value),
        (
            rf"regexp_full_match({text}, '[0-9][.,][0-9]+[eE]\+[0-9]+|[0-9]{{16,}}[.]0')",
            f"has a {role} id that was saved as a floating-point number, which drops digits (save ids as text)",
            value,
        ),
        (
            f"regexp_full_match({text}, '#(N/A|REF!|VALUE!|NAME[?]|DIV/0!|NUM!|NULL!)')",
            f"has a spreadsheet error for its {role} id",
            value,
        ),
        (
            f"line = last_line AND regexp_full_match({text}, '(?i)(grand |sub)?totals?:?|sum')",
            "is a row of totals",
            value,
        ),
    ]


@dataclass(frozen=True)
class IdColumn:
    """What the usable rows' ids look like."""

    role: str
    all_numbers: bool
    all_uuids: bool
    strings: bool

    @staticmethod
    def survey(role: str) -> str:
        is_uuid = f"coalesce(regexp_full_match({role}_text, '{UUID_PATTERN}'), false)"
        return f"bool_and({role}_number IS NOT NULL), bool_and({is_uuid})"

    @property
    def natural_type(self) -> IdType:
        if self.strings:
            return "text"
        return "bigint" if self.all_numbers else "uuid" if self.all_uuids else "text"

    def value(self, id_type: IdType) -> str:
        if id_type == "bigint":
            return f"{self.role}_number"
        if id_type == "uuid":
            return f"unhex(replace({self.role}_text, '-', ''))"
        # 17850.0 is 17850 only in a column of whole numbers: among other text it may be meant.
        return f"{self.role}_number::VARCHAR" if self.all_numbers and not self.strings else shown(self.role)

    def misfits(self, id_type: IdType) -> list[tuple[str, str, str]]:
        tests = {
            "bigint": f"{self.role}_number IS NULL",
            "uuid": f"NOT coalesce(regexp_full_match(lower({self.role}_text), '{UUID_PATTERN}'), false)",
        }
        wrong = f"has a {self.role} id that does not fit|{misfit(self.role, id_type)}"
        return [(tests[id_type], wrong, shown(self.role))] if id_type in tests else []
