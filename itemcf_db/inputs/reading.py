"""The way in: a source is opened, given its roles, staged and checked whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from itemcf_db.errors import ItemCFError
from itemcf_db.ids import IdType
from itemcf_db.inputs.check import identifiers, items, ratings
from itemcf_db.inputs.check.checked import Checked, check
from itemcf_db.inputs.check.staged import Part, Problem, Staged
from itemcf_db.inputs.formats import matrices
from itemcf_db.inputs.formats.opening import open_tables
from itemcf_db.inputs.guess.columns import Wanted
from itemcf_db.inputs.options import ReadOptions
from itemcf_db.inputs.staging import stage
from itemcf_db.workspace import Workspace, workspace

ENCODING_ADVICE = "If every accent is so, name the right one with --encoding."
OF_ANY_ROW = [
    Problem("damaged", "has a byte that is not in the encoding that the file was read in", advice=ENCODING_ADVICE),
    Problem("overflow", "has more values than there are columns", advice="Quote a value that holds the separator."),
]


@contextmanager
def read(source: Any, wanted: Wanted, options: ReadOptions, id_types: dict[str, IdType] | None) -> Iterator[Checked]:
    """With no `id_types`, the ids choose their own."""
    with workspace() as space:
        yield check(_stage_all(space, source, wanted, options), id_types, skip_bad=options.skip_bad)


@contextmanager
def read_as_it_is(
    source: Any, wanted: Wanted, id_types: dict[str, IdType], scale: tuple[float, float] | None = None
) -> Iterator[Checked]:
    """For callers that take none of the flags which a refusal advises."""
    try:
        with read(source, wanted, ReadOptions(scale=scale), id_types) as checked:
            yield checked
    except ItemCFError as error:
        way_out = "Only `load` takes such flags. Here, correct the rows, or name the columns as `itemcf export` does."
        raise ItemCFError(f"{error} {way_out}" if " --" in str(error) else str(error)) from None


def _stage_all(space: Workspace, source: Any, wanted: Wanted, options: ReadOptions) -> Staged:
    rules = items if wanted.kind == "items" else ratings
    parts: list[Part] = []
    selections = []
    for number, opened in enumerate(open_tables(source, wanted, space, options.encoding)):
        table = matrices.melted(opened) if options.wide else opened
        part = rules.completed(Part(table, wanted.assign(table.label, table.names, table.width, table.sample)))
        _refuse_unlike(parts[0] if parts else part, part)
        parts.append(part)
        rows = stage(space, part.table, part.roles, rules.meanings(part, options))
        (last_line,) = space.engine.execute(f"SELECT coalesce(max(line), 0) FROM {rows}").fetchall()[0]
        values = rules.values(space.engine, rows, part, wanted, options)
        selections.append(f"SELECT {values}, {number} AS part, {last_line} AS last_line FROM {rows}")
    space.engine.execute(f"CREATE VIEW staged AS {' UNION ALL BY NAME '.join(selections)}")
    shown = {role: identifiers.shown(role) for role in wanted.required} | rules.shown(parts[0])
    return Staged(space, parts, wanted.required, [*OF_ANY_ROW, *rules.problems(parts[0], options)], shown)


def _refuse_unlike(first: Part, other: Part) -> None:
    labels = first.table.label, other.table.label
    is_as_wide = first.table.width == other.table.width
    # A file with no header may be the rest of the one before it, or be in the usual order.
    if first.table.names and not other.table.names and is_as_wide and first.roles != other.roles:
        raise ItemCFError(
            f"{labels[1]} has no header, and {labels[0]} is not in the usual order. "
            "Give the columns' positions, or load the files one by one."
        )
    # A file may lack times or baskets, say. Without one of these, its rows would mean something else.
    for role in ("rating", "kind", "title", "tags", "available", "boost"):
        if (role in first.roles) != (role in other.roles):
            raise ItemCFError(f"Only one of {labels[0]} and {labels[1]} has a column for the {role}. Load them apart.")
