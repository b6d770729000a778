"""Narrow a table to the columns and digits that were asked for."""

import math
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from actcli.errors import Error, excerpt
from actcli.render.text import short
from actcli.results.tables import Block, Table
from actcli.wording import option

MEASURED_ROWS = 2_000  # the first rows of a table decide how it is made to fit
_EXACT_POWER = 22  # 10**22 is the last power of ten that float64 holds exactly


class Selection(NamedTuple):
    """The `columns` and `digits` options. None stands for all that there are."""

    columns: Sequence[str] | None = None
    digits: int | None = None

    @property
    def is_everything(self) -> bool:
        return self.columns is None and self.digits is None

    def of(self, table: Table) -> Table:
        if self.columns is not None:
            table = with_columns(table, _column_names(self.columns, table.columns))
        if self.digits is not None:
            digits = self.digits
            table = changed(table, table.columns, lambda block: [rounded(cell, digits) for cell in block])
        return table


def with_columns(table: Table, names: Sequence[str]) -> Table:
    places = [table.columns.index(name) for name in names]
    return changed(table, list(names), lambda block: [block[place] for place in places])


def changed(table: Table, columns: list[str], change: Callable[[Block], Block]) -> Table:
    """A table whose blocks are changed as they are computed."""

    def compute_changed(compute: Callable[[], Block]) -> Block:
        block = compute()
        result = change(block)
        if any(isinstance(column, np.ndarray | list) for column in result):
            return result
        # Each column that is left is one value for all rows, and nothing would tell how many there are.
        return [[value] * block_length(block) for value in result]

    return Table(columns, [partial(compute_changed, compute) for compute in table.blocks], table.rows)


def with_first_rows_kept(table: Table, count: int) -> Table:
    """The same table, with the blocks that hold these rows computed now and for good."""
    kept, rows = list[Callable[[], Block]](), 0
    while rows < count and len(kept) < len(table.blocks):
        block = table.blocks[len(kept)]()
        kept.append(block.copy)
        rows += block_length(block)
    return table._replace(blocks=[*kept, *table.blocks[len(kept) :]])


def block_length(block: Block) -> int:
    return next(len(column) for column in block if isinstance(column, np.ndarray | list))


def _column_names(asked: Sequence[str], known: list[str]) -> list[str]:
    """The columns that `asked` names. An item may list several, with commas between them."""
    names: list[str] = []
    for item in asked:
        parts = item.split(",")
        while parts:
            # A label such as max(x,0) has commas of its own, so the longest name that is known wins.
            runs = (",".join(parts[:count]).strip() for count in range(len(parts), 0, -1))
            name = next((run for run in runs if run in known), None)
            if name is None:
                raise Error(
                    f"{option('columns')}: there is no column {excerpt(parts[0].strip())}.",
                    f"Choose from {', '.join(known[:30])}{', ...' if len(known) > 30 else '.'}",
                )
            names.append(name)
            del parts[: name.count(",") + 1]
    return list(dict.fromkeys(names))


def rounded(value: Any, digits: int) -> Any:
    """Whole numbers are counts or indices, and keep every digit."""
    match value:
        case np.ndarray() if value.dtype.kind == "f":
            return _rounded_array(value.astype(float), digits)
        case np.ndarray() if value.dtype == object:
            return rounded(value.tolist(), digits)
        case float() if math.isfinite(value):
            return float(short(value, digits))
        case Decimal() if value.is_finite():
            return Decimal(short(value, digits))
        case list() | tuple():
            return [rounded(item, digits) for item in value]
        case dict():
            return {key: rounded(item, digits) for key, item in value.items()}
    return value


@np.errstate(all="ignore")
def _rounded_array(values: np.ndarray, digits: int) -> np.ndarray:
    """What printing each value to `digits` and reading it back gives, without doing so for most."""
    places = digits - 1 - np.floor(np.log10(abs(values)))
    power = 10.0 ** abs(places)
    scaled = np.where(places >= 0, values * power, values / power)
    whole = np.rint(scaled)
    is_number = np.isfinite(places)  # a gap keeps its payload
    rounded = np.where(is_number, np.where(places >= 0, whole / power, whole * power), values)
    is_near_tie = 0.5 - abs(scaled - whole) <= abs(scaled) * 1e-14
    is_doubtful = is_number & (is_near_tie | (abs(places) > _EXACT_POWER))
    rounded[is_doubtful] = [float(short(value, digits)) for value in values[is_doubtful].tolist()]
    return rounded
