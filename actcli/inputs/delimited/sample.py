"""The opening rows of a text table as one separator parts them, and which of them is the header."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from functools import cache

from actcli.data import Reading
from actcli.errors import Error
from actcli.inputs.cells import Kind, Notation, read_cell
from actcli.inputs.delimited.rows import Dialect, Piece, Row, split
from actcli.inputs.roles import LABEL_NAMES, LOGIT_NAMES

_ROWS = 200
_PLAIN_NUMBER = re.compile(r"-?\d+\.?\d*")  # only for speed


class Sign(IntEnum):
    """How surely a header shows the separator to be right."""

    NONE = 0
    WORDS = 1  # above the numbers
    MISFIT = 2  # a name such as x, in a row of another length
    NAMED = 3  # such a name, in a row that fits


def _kind(cell: str) -> Kind:
    """Any notation counts as a number here."""
    kind = Kind.NUMBER if _PLAIN_NUMBER.fullmatch(cell) else read_cell(cell, Notation("unknown"))[0]
    return kind if kind in (Kind.GAP, Kind.WORD) else Kind.NUMBER


def _opening_rows(opening: bytes, dialect: Dialect) -> list[Row]:
    """Up to _ROWS that hold something, and the empty ones among them."""
    rows, filled = list[Row](), 0
    with suppress(Error):  # the rows before a fault still show the layout
        for line, row in split(Piece(0, opening), dialect._replace(is_padded=True), "", strict=False):
            rows.append((line, row))
            filled += any(row)
            if filled == _ROWS:
                break
    return rows


class Sample:
    """The opening rows in one dialect. The `score` says how well that dialect fits."""

    def __init__(self, opening: bytes, dialect: Dialect, reading: Reading) -> None:
        self.opening, self.dialect, self.reading, self.kind = opening, dialect, reading, cache(_kind)
        self.rows: list[Row] = []  # those that are not empty
        self.starts: list[int] = []  # the lines that rows start on, empty ones included
        self.after_blank: set[int] = set()  # the places of the rows that follow an empty one
        for line, row in _opening_rows(opening, dialect):
            self.starts.append(line)
            if any(row):
                self.rows.append((line, row))
            else:
                self.after_blank.add(len(self.rows))
        self.full = self._typical_rows()
        self.width = len(self.full[0]) if self.full else 0
        self.numeric = {i for i, column in enumerate(zip(*self.full)) if self._is_numeric(column)}
        self.ends_empty = self.width > 1 and not any(row[-1] for row in self.full)
        self.header, self.sign = self._find_header() if reading.header is not False else (None, Sign.NONE)

    def _typical_rows(self) -> list[list[str]]:
        """The later rows with numbers, of the commonest length. Titles and settings come earlier."""
        numbered = [row for _, row in self.rows if self.has(Kind.NUMBER, row)]
        numbered = [row for row in numbered if not row[0].startswith("#")] or numbered
        later = numbered[len(numbered) // 2 :]
        width = Counter(map(len, reversed(later))).most_common(1)[0][0] if later else 0
        return [row for row in later if len(row) == width]

    def _is_numeric(self, column: tuple[str, ...]) -> bool:
        kinds = list(map(self.kind, column))
        return kinds.count(Kind.NUMBER) >= max(kinds.count(Kind.WORD), 1)

    def lines_above(self, start: int) -> int:
        """How many lines the rows before this one take, without the empty lines after them."""
        above = self.rows[start - 1][0] if start else 0
        return next((line for line in self.starts if line > above), above + 1) - 1

    def has(self, kind: Kind, row: list[str]) -> bool:
        return any(self.kind(cell) == kind for cell in row)

    @property
    def has_table(self) -> bool:
        if self.dialect.separator == " " and all(re.fullmatch(r".*\d[,;]", row[0]) for row in self.full):
            return False  # the space only follows the separator
        is_parted = self.width > 1 or self.dialect.separator == ","  # or else 1,5 needs a header
        return bool(self.numeric) and (is_parted or self.header is not None)

    @property
    def score(self) -> tuple[int, ...]:
        """The best separator gives a table, then the surest and first header, then columns, then numbers."""
        line = 0 if self.header is None else self.rows[self.header][0]
        is_all_numbers = not self.sign and len(self.numeric) == self.width
        return self.has_table, self.sign, -line, self.width > 1, is_all_numbers

    def _find_header(self) -> tuple[int | None, Sign]:
        """Its place among the rows: a row with a name such as x, or else the words just above the numbers."""
        words = misfit = None
        for i, row, follows_data in self._possible_headers():
            sign = self._sign_of_names(row, is_first=words is None and not follows_data)
            if sign == Sign.NAMED:
                return i, sign
            if sign == Sign.MISFIT:
                misfit = i
            is_next = words in (None, i - 1) or i in self.after_blank
            if is_next and not follows_data and self._is_only_names(row):
                words = i
        if words is not None:
            return words, Sign.WORDS
        return misfit, Sign.NONE if misfit is None else Sign.MISFIT

    def _possible_headers(self) -> Iterator[tuple[int, list[str], bool]]:
        """The rows above the first that has only numbers, without comments.

        Each comes after its place, and before whether a full row with a number precedes it in its paragraph.
        """
        follows_data = False
        for i, (_, row) in enumerate(self.rows[:-1]):
            follows_data &= i not in self.after_blank
            if row[0].startswith("#") and (row[0] != "#" or self.dialect.separator == " "):
                continue
            has_number = self.has(Kind.NUMBER, row)
            if has_number and not self.has(Kind.WORD, row):
                return
            yield i, row, follows_data
            follows_data |= has_number and len(row) == self.width

    def _sign_of_names(self, row: list[str], is_first: bool) -> Sign:
        known = {(self.reading.x_column or "x").lower(), *LOGIT_NAMES, *LABEL_NAMES}
        if Kind.WORD not in map(self.kind, known.intersection(map(str.lower, row))):
            return Sign.NONE
        if self._fits(row):
            is_header = self._names_numbers(row) or (is_first and not self._is_data(row))
            return Sign.NAMED if is_header else Sign.NONE
        is_misfit = is_first and not self.has(Kind.NUMBER, row) and self.dialect.separator != " "
        return Sign.MISFIT if is_misfit else Sign.NONE

    def _is_only_names(self, row: list[str]) -> bool:
        return self._fits(row) and not self.has(Kind.NUMBER, row) and self._names_numbers(row)

    def _names_numbers(self, row: list[str]) -> bool:
        """Whether only words stand over the columns of numbers, and more of them than in a title."""
        row = self.aligned(row)
        over = [cell for i, cell in enumerate(row) if i in self.numeric and cell]
        unnamed_index = range(next((i for i, cell in enumerate(row) if cell), 0))
        least = min(len(self.numeric.difference(unnamed_index)), 2)
        return len(over) >= max(least, 1) and all(self.kind(cell) == Kind.WORD for cell in over)

    def _is_data(self, row: list[str]) -> bool:
        """Such as x,0.5 in a list of letters and their logits."""
        words = [i for i, cell in enumerate(self.aligned(row)) if self.kind(cell) == Kind.WORD]
        return len(words) == 1 and words[0] not in self.numeric and row[0].lower() not in LABEL_NAMES

    def _fits(self, row: list[str]) -> bool:
        if self.width == 1 and "," in row[0]:
            return False
        if len(row) == self.width - 1:
            return self.ends_empty or self._lacks_row_names(row)
        return len(row) >= self.width and not any(row[self.width :])

    def _lacks_row_names(self, row: list[str]) -> bool:
        """R and pandas put no name over row names, which are words, quoted, or whole numbers set apart."""
        if len(row) != self.width - 1 or self.ends_empty or (len(row) == 1 and row[0].lower() != "x"):
            return False
        first = [cells[0] for cells in self.full]
        is_set_apart = self.dialect.separator in " \t" or f'"{first[-1]}"'.encode() in self.opening
        is_names = 0 not in self.numeric or (is_set_apart and all(map(str.isdecimal, first)))
        return is_names and len(set(first)) == len(first)

    def aligned(self, row: list[str]) -> list[str]:
        """A header with a cell over each column, which is empty where the file has none."""
        if self._lacks_row_names(row):
            row = ["", *row]
        while len(row) > self.width and not row[-1]:
            row = row[:-1]
        return [*row, ""] if self.ends_empty and len(row) == self.width - 1 else row
