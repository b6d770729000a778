"""The part of a table that is read by eye: its key columns and first rows, in the width of a terminal."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from actcli.render.labels import length, short_names, shortened
from actcli.render.selection import MEASURED_ROWS, block_length, changed, rounded, with_columns
from actcli.render.tables import column_widths, is_text
from actcli.render.text import WIDTH, counted, fitted, printable
from actcli.results.tables import Block, Brief, Table

MOST_COLUMNS = 40  # more fit neither a terminal nor a notebook
_FEWER_DIGITS = (6, 4)
_TEXT_WIDTHS = (WIDTH, 80, 60, 48, 40, 32, 24)
_GAP = 2  # between columns


class Overview(NamedTuple):
    table: Table
    lacks: str  # such as "80 more rows and 2 more columns (min, max)", or nothing
    patterns: Sequence[str] = ()  # what the names in a column all lost, such as model.layers.*.mlp
    heading: str = ""  # whole lines

    def notes(self, how_to_see_all: str) -> list[str]:
        notes = [f"The names are short for {pattern}" for pattern in self.patterns]
        return [*notes, f"Not shown: {self.lacks}. {how_to_see_all}"] if self.lacks else notes


def terminal_overview(table: Table, brief: Brief, digits: int | None, most_rows: int | None) -> Overview:
    """To fit, it gives up digits first, then the middles of long names, and last the columns on the right.

    `digits`, if given, are kept whatever the width.
    """
    names = key_columns(table, brief)[:MOST_COLUMNS]
    shown = with_columns(chosen_rows(table, brief, most_rows), names)
    sample = first_rows(shown, MEASURED_ROWS)
    choices, fitting = digit_choices(brief, digits), -1
    for text_width, choice in product(_TEXT_WIDTHS, choices):
        narrowing = _Narrowing(sample, choice, choices[0], text_width)
        if (count := narrowing.fitting_columns(is_whole=sample.rows == shown.rows)) > fitting:
            best, fitting = narrowing, count
        if fitting == len(names):
            break
    kept = names[: max(fitting, 1)]
    patterns = [best.patterns[name] for name in kept if best.patterns.get(name)]
    heading = "".join(fitted(printable(line)) + "\n" for line in brief.headline)
    lacks = lacking(table, kept, shown.rows)
    if not lacks and not digits and best.most_digits < Brief().digits:
        lacks = f"digits after the first {best.most_digits}"
    return Overview(best.of(with_columns(shown, kept)), lacks, patterns, heading)


def digit_choices(brief: Brief, asked: int | None) -> list[int]:
    """The significant digits that a table may be shown with, the most first."""
    return (
        [asked] if asked else [brief.digits, *(digits for digits in _FEWER_DIGITS if digits < brief.digits)]
    )


class _Narrowing:
    """One way to make a table narrower, worked out on a sample of its rows."""

    def __init__(self, sample: Table, digits: int, input_digits: int, text_width: int) -> None:
        self.sample, self.most_digits, self.text_width = sample, digits, text_width
        # Neighbouring inputs must stay distinct, so x keeps its digits.
        self.digits = {name: input_digits if name == "x" else digits for name in sample.columns}
        self.short: dict[str, dict[str, str]] = {}  # by column, then by the full text
        self.patterns: dict[str, str] = {}
        for name in sample.columns:
            texts = _distinct_texts(sample, name)
            if max(map(length, texts), default=0) > text_width:
                short, self.patterns[name] = short_names(texts, text_width)
                self.short[name] = dict(zip(texts, short))

    def of(self, table: Table) -> Table:
        headers = [self._shortened(name) for name in table.columns]
        return changed(table, headers, lambda block: list(map(self._column, table.columns, block)))

    def fitting_columns(self, is_whole: bool) -> int:
        """Unless the sample `is_whole`, there is room for a sign, a point and an exponent in each number."""
        widths = column_widths(self.of(self.sample))
        if not is_whole:
            first = dict(zip(self.sample.columns, self.sample.blocks[0]()))
            needs = [0 if is_text(first[name]) else self._longest_number(name, first[name]) for name in first]
            widths = list(map(max, widths, needs))
        return int(np.searchsorted(np.cumsum(np.add(widths, _GAP)), WIDTH + _GAP, "right"))

    def _longest_number(self, name: str, column: Any) -> int:
        return self.digits[name] + 7 if np.asarray(column).dtype.kind == "f" else 8

    def _column(self, name: str, column: Any) -> Any:
        if not is_text(column):
            return rounded(column, self.digits[name])
        short = self.short.get(name, {})
        cells = [column] if isinstance(column, str) else column
        cells = [
            short.get(cell) or self._shortened(cell) if isinstance(cell, str) else cell for cell in cells
        ]
        return cells[0] if isinstance(column, str) else cells

    def _shortened(self, text: str) -> str:
        return text if length(printable(text)) <= self.text_width else shortened(text, self.text_width)


def _distinct_texts(table: Table, name: str) -> list[str]:
    columns = [compute()[table.columns.index(name)] for compute in table.blocks]
    lists = [column if isinstance(column, list) else [column] for column in columns]
    return list(dict.fromkeys(cell for cells in lists for cell in cells if isinstance(cell, str)))


def key_columns(table: Table, brief: Brief) -> list[str]:
    """Those of the brief's columns that have something to say in this table."""
    if not brief.columns:
        return table.columns

    def says_something(name: str) -> bool:
        place = table.columns.index(name)
        columns = (column for compute in table.blocks if (column := compute()[place]) is not None)
        return any(np.any(column) or name not in brief.unless_zero for column in columns)

    return [name for name in brief.columns if name in table.columns and says_something(name)]


def lacking(table: Table, columns: Sequence[str], rows: int) -> str:
    """What is not shown, if only these columns and so many rows are."""
    parts = [counted(table.rows - rows, "more row")] if rows < table.rows else []
    shown = set(columns)
    if hidden := [name for name in table.columns if name not in shown]:
        named = [shortened(name, 16) for name in hidden[:2]] + (["..."] if hidden[2:] else [])
        parts.append(f"{counted(len(hidden), 'more column')} ({', '.join(named)})")
    return " and ".join(parts)


def chosen_rows(table: Table, brief: Brief, most: int | None) -> Table:
    if most is None or table.rows <= most:
        return table
    if brief.first in table.columns:
        table = table._replace(blocks=_flagged_first(table, brief.first, most))
    return first_rows(table, most)


def first_rows(table: Table, count: int) -> Table:
    """Computes only the blocks that hold them."""
    blocks, rows = [], 0
    for compute in table.blocks:
        if rows >= count:
            break
        block = compute()
        taken = min(block_length(block), count - rows)
        blocks.append(_taken(block, np.arange(taken)).copy)
        rows += taken
    return Table(table.columns, blocks, rows)


def _flagged_first(table: Table, name: str, most: int) -> list[Callable[[], Block]]:
    """Blocks with the rows in which this column is true, and then blocks with the others."""
    flagged, others = list[Callable[[], Block]](), list[Callable[[], Block]]()
    for compute in table.blocks:
        block = compute()
        flags = np.broadcast_to(np.array(block[table.columns.index(name)], bool), block_length(block))
        for parts, rows in ((flagged, np.flatnonzero(flags)), (others, np.flatnonzero(~flags))):
            if len(rows):
                parts.append(partial(_taken, block, rows[:most]))
    return flagged + others


def _taken(block: Block, rows: np.ndarray) -> Block:
    def taken(column: Any) -> Any:
        if isinstance(column, list):
            return [column[row] for row in rows.tolist()]
        return column[rows] if isinstance(column, np.ndarray) else column

    return list(map(taken, block))
