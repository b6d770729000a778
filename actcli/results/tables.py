"""Tables, computed a block at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

Block = list[Any]  # an entry per column: an array, a list, or one text or None for all rows


class Table(NamedTuple):
    """Each block is computed when it is called, so a table need not fit in memory."""

    columns: list[str]
    blocks: Sequence[Callable[[], Block]]
    rows: int

    @staticmethod
    def of(records: Sequence[dict[str, Any]]) -> "Table":
        columns = list(dict.fromkeys(key for record in records for key in record))
        block = [[record.get(key) for record in records] for key in columns]
        return Table(columns, [block.copy], len(records))


class Brief(NamedTuple):
    """What matters in a table, for where it is read by eye: a terminal, a notebook or a paper."""

    columns: Sequence[str] = ()  # in order of importance; those that the table lacks are skipped. Empty: all.
    digits: int = 12
    headline: Sequence[str] = ()  # lines that give the answer, above the table
    unless_zero: Sequence[str] = ()  # those of `columns` that are left out if they are 0 throughout
    most_rows: int | None = None
    first: str = ""  # a true-or-false column. Where rows are left out, its true ones are shown first.
