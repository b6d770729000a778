"""One pass over a table of any format, which keeps its numbers and counts what else each column holds."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from actcli.data import TASK, Rows, row_blocks
from actcli.inputs.cells import Cells, Kind, Notation, not_a_number
from actcli.inputs.stored import Spool, StoredArray, take_columns, take_rows

_FEWEST_ROWS = 16


class Chunk(NamedTuple):
    cells: Cells  # some consecutive rows, one after the other
    place: Callable[[int], str]  # of one of these rows, for a message


class TableSource(NamedTuple):
    """A table as the reader of any format hands it over."""

    file: str
    names: list[str]
    first_row: list[str]
    chunks: Iterable[Chunk]
    texts: Callable[[int], list[str]]  # reads one column again, as it is written
    notation: Notation
    index_levels: int = 0  # how many of the first columns the format declares to be an index
    held: StoredArray | None = None  # in place of the chunks, plain numbers that are in memory already


class Tally:
    """A table's `values`, and for each column the `counts` of each kind of cell."""

    def __init__(self, source: TableSource) -> None:
        width = len(source.names)
        self.source, spool = source, Spool(width)
        self.counts = np.zeros((width, len(Kind)), int)
        self._first_words: dict[int, tuple[str, Callable[[int], str], int]] = {}
        self._varied: set[int] = set()  # the columns whose words are not all alike
        for chunk in source.chunks:
            spool.add(chunk.cells.values.reshape(-1, width))
            np.add.at(self.counts, (chunk.cells.odd % width, chunk.cells.kinds), 1)
            if len(words := chunk.cells.words):
                self._add_words(chunk, words[: 9 * width], width)  # these few settle most columns
                self._add_words(chunk, words[9 * width :], width)
        self.values = source.held or spool.finish()
        self.rows = self.values.shape[0]
        self.words = self.counts[:, Kind.WORD :].sum(axis=1)
        self.numbers = self.rows - self.words - self.counts[:, Kind.GAP]

    def _add_words(self, chunk: Chunk, words: np.ndarray, width: int) -> None:
        words = words[~np.isin(chunk.cells.odd[words] % width, list(self._varied))]
        for word, place in zip(words.tolist(), chunk.cells.odd[words].tolist()):
            text = chunk.cells.texts[word]
            if self._first_words.setdefault(place % width, (text, chunk.place, place // width))[0] != text:
                self._varied.add(place % width)

    def is_mostly_words(self, column: int) -> bool:
        return 2 * self.counts[column, Kind.WORD] > self.rows - self.counts[column, Kind.GAP]

    def is_text(self, column: int) -> bool:
        """One word again and again among numbers is a mark for failures, not a label."""
        return self.is_mostly_words(column) and (column in self._varied or not self.numbers[column])

    def opens_with_integer(self, column: int) -> bool:
        """As it is written: 1.0 is none."""
        return self.source.first_row[column].strip(" -").isdecimal()

    def first_word(self, column: int) -> str:
        return self._first_words[column][0]

    def keep_rows(self, rows: range) -> None:
        self.values, self.rows = take_rows(self.values, rows), len(rows)

    def need_numbers(self, column: int) -> None:
        if column in self._first_words:
            text, place, row = self._first_words[column]
            raise not_a_number(f"{place(row)}, {self.title(column)}", text, self.source.notation)

    def title(self, column: int) -> str:
        name = self.source.names[column]
        return f"column {name[:60]!r}" if name and name != str(column) else f"column {column}"

    def column(self, columns: int | list[int]) -> Rows:
        return take_columns(self.values, columns)

    def opening(self, columns: list[int]) -> np.ndarray:
        """The first rows of these columns: enough to show a pattern."""
        return self.column(columns)[: max(TASK // len(columns), _FEWEST_ROWS)]

    def count_from(self, column: int) -> int | None:
        """0 or 1, if the column numbers the rows from there."""
        first = self.column(column)[:1]
        is_count = len(first) and first[0] in (0, 1) and self.steps(column, lambda steps: steps == 1)
        return int(first[0]) if is_count else None

    def steps(self, column: int, test: Callable[[np.ndarray], np.ndarray]) -> bool:
        """Whether every step from a row to the next passes the test."""
        values = self.column(column)
        with np.errstate(all="ignore"):
            return all(test(np.diff(values[rows.start : rows.stop + 1])).all() for rows in row_blocks(values))
