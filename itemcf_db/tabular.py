"""Lets a result show as a table in a notebook, and become a frame."""

from collections.abc import Iterable
from dataclasses import fields
from html import escape
from importlib import import_module
from typing import Any, Generic, TypeVar

from itemcf_db.errors import ItemCFError

T = TypeVar("T")
SHOWN_ROWS = 100


class Tabular:
    __slots__ = ()

    def to_columns(self) -> dict[str, list[Any]]:
        raise NotImplementedError

    def to_pandas(self) -> Any:
        return _library("pandas").DataFrame(self.to_columns())

    def to_polars(self) -> Any:
        return _library("polars").DataFrame(self.to_columns(), strict=False)

    def _notes(self) -> list[str]:
        return []

    def _repr_html_(self) -> str:
        columns = self.to_columns()
        rows = list(zip(*columns.values(), strict=True))
        header = "".join(f"<th>{escape(name)}</th>" for name in columns)
        body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows[:SHOWN_ROWS])
        cut = [f"The first {SHOWN_ROWS} of {len(rows):,} rows."] if len(rows) > SHOWN_ROWS else []
        notes = "".join(f"<p>{escape(note)}</p>" for note in [*cut, *self._notes()])
        # Or a notebook would take what stands between two dollar signs in a title for a formula.
        table = f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{table}{notes}</div>'


class Rows(Tabular, list[T], Generic[T]):
    """A list of dataclasses. Their `kind` names the columns even when there are no rows.

    It is optional, since libraries copy a list by calling its type on the rows alone.
    """

    def __init__(self, rows: Iterable[T] = (), kind: type[T] | None = None) -> None:
        super().__init__(rows)
        self.kind = kind

    def to_columns(self) -> dict[str, list[Any]]:
        return columns_of(self, self.kind or type(self[0]))


def columns_of(rows: list[Any], kind: Any) -> dict[str, list[Any]]:
    return {column.name: [getattr(row, column.name) for row in rows] for column in fields(kind)}


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        raise ItemCFError(f"{name} is not installed. Run `pip install {name}`.") from None


def _cell(value: Any) -> str:
    text = f"{value:.4f}" if isinstance(value, float) else "" if value is None else str(value)
    return f"<td>{escape(text)}</td>"
