"""Read a text table, a piece at a time."""

import codecs
import os
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO

import numpy as np

from actcli.data import Document, Reading
from actcli.errors import Error, excerpt
from actcli.inputs import listings
from actcli.inputs.cells import Cells, Comma, Kind, Notation, OtherMarks, read_cells
from actcli.inputs.columns import table_document
from actcli.inputs.delimited import marks
from actcli.inputs.delimited.head import Head, read_head
from actcli.inputs.delimited.rows import BLANKS, BadQuotes, Piece, Row, is_comment, is_empty, pieces, split
from actcli.inputs.tally import Chunk, TableSource
from actcli.parallel import in_order
from actcli.spreadsheets import unguarded

_COMMAS: tuple[Comma, ...] = ("unknown", "decimal", "grouping")
_PIECE = 1 << 22  # bytes
_WORTH_POLARS = 1 << 21  # below this many bytes, importing it takes longer than it saves


def read_table(file: IO[bytes], name: str, reading: Reading) -> Document:
    """Read a CSV, a TSV or a table with other separators, from a file that can seek."""
    start = len(codecs.BOM_UTF8) if file.read(3) == codecs.BOM_UTF8 else 0
    file.seek(start)
    opening = _opening(file)
    head = read_head(opening, name, reading)
    start += sum(map(len, opening.splitlines(keepends=True)[: head.lines]))
    try:
        return _in_its_notation(_Table(file, name, start, head, reading))
    except BadQuotes:
        if head.dialect.separator not in BLANKS:
            raise
    unquoted = head._replace(dialect=head.dialect._replace(has_quotes=False))
    return _in_its_notation(_Table(file, name, start, unquoted, reading))


def _opening(file: IO[bytes]) -> bytes:
    """Whole lines, and at least a few."""
    opening, wanted = b"", 1 << 16
    while len(opening := opening + file.read(wanted - len(opening))) == wanted:
        if len(lines := opening.splitlines(keepends=True)) > 5:
            return b"".join(lines[:-1])
        wanted *= 2
    return opening


def _in_its_notation(table: "_Table") -> Document:
    """Commas in numbers are decimal or group thousands, whichever holds for the whole file."""
    notations = _notations(table.head, table.reading)
    found, misfits = [], []
    for notation in _likely(notations, table.head):
        try:
            found.append(table.read(notation))
        except OtherMarks as error:
            misfits.append(error)
        if found and (notation.comma == "unknown" or table.head.dialect.separator == ";"):
            break  # there is no comma, or the separator was chosen to leave it free
    if len(found) > 1:  # only the plain reading knows where the first such comma is
        return table.read(notations[0])
    if not found:
        raise misfits[0]
    return found[0]


def _notations(head: Head, reading: Reading) -> list[Notation]:
    points_group = any(re.search(r"\.\d{3},", cell) for cell in head.numbers)
    return [Notation(comma, points_group, reading.bits) for comma in _COMMAS]


def _likely(notations: list[Notation], head: Head) -> list[Notation]:
    """Those that fit the opening cells, or all if none does."""
    fitting = [one for one in notations if not read_cells(head.numbers, one).count(Kind.OTHER_MARKS)]
    return fitting or notations


class _Table:
    """The rows below a head, which can be read more than once."""

    def __init__(self, file: IO[bytes], name: str, start: int, head: Head, reading: Reading) -> None:
        self.name, self.head, self.reading, self.width = name, head, reading, len(head.names)
        self.is_large = file.seek(0, os.SEEK_END) > _WORTH_POLARS
        self.pieces = partial(pieces, file, start, head.lines, head.dialect, _PIECE)
        self.comments: set[str] = set()
        # The likely labels are kept by piece, which spares a second pass.
        self.label_column, self.labels = min(head.labels, default=None), dict[int, list[str]]()

    def read(self, notation: Notation) -> Document:
        names = self.head.names
        names = list(map(unguarded, names)) if listings.is_listing(names) else names
        chunks = in_order(partial(self._chunk, notation), self.pieces(), self.is_large)
        source = TableSource(self.name, names, self.head.first_row, chunks, self._texts, notation)
        document = table_document(source, self.reading)
        if notation.comma == "unknown":
            self._check_points()
        comments = [
            f"{self.name}: left out the comments among its rows, such as {excerpt(text, 40)}."
            for text in sorted(self.comments)[:1]
        ]
        return document._replace(notes=[*self.head.notes, *comments, *document.notes])

    def _check_points(self) -> None:
        """Most files show a decimal point in their opening rows. The others are gone through again."""
        if self.head.dialect.separator == "," and self.width > 1:
            return  # where points group thousands, commas are decimal and do not part columns
        if any(map(marks.has_decimal_point, self.head.numbers)):
            return
        if any(re.search(rb"\.\d{3}", piece.content) for piece in self.pieces()):
            rows = chain.from_iterable(map(self._rows, self.pieces()))
            marks.refuse_grouping_points(rows, self.head.labels, self.head.dialect, self.name)

    def _keeps(self, row: list[str]) -> bool:
        """Whether a row is data. An empty one is not, unless `eval` wrote it for a missing input."""
        if self.head.is_own_output and self.width > 1 and row == [""] * self.width:
            return True
        if is_empty(row, self.width) or (row == [""] and self.head.dialect.is_padded):
            return False
        if is_comment(row, self.width, 0 in self.head.labels):
            self.comments.add(self.head.dialect.separator.join(row))
            return False
        return True

    def _rows(self, piece: Piece) -> Iterator[Row]:
        """A row may lack the unnamed columns at the end, or have empty cells beyond them."""
        width = self.width
        for line, row in split(piece, self.head.dialect, self.name):
            if (len(row) != width or row[0][:1] in ("", "#", " ", "\t")) and not self._keeps(row):
                continue
            if len(row) != width:
                if any(self.head.names[len(row) :]) or any(map(str.strip, row[width:])):
                    raise self._ragged(line, len(row))
                row = (row + [""] * width)[:width]
            yield line, row

    def _ragged(self, line: int, count: int) -> Error:
        values = "1 value" if count == 1 else f"{count} values"
        return Error(
            f"{self.name}, line {line}: it has {values} and the table has {self.width} columns.",
            "Give every row the same number.",
        )

    def _cells(self, piece: Piece, notation: Notation) -> Cells:
        if self.is_large:
            from actcli.inputs.delimited import quick

            dialect = self.head.dialect
            content = quick.with_plain_ends(piece.content, dialect)
            if notation.comma != "decimal" and not self.head.labels:
                values = quick.plain_numbers(content, dialect.separator, self.width)
                if values is not None:
                    return Cells(values, np.empty(0, int), np.empty(0, int), ())
            if (texts := quick.texts_of(content, dialect, self.width, self._keeps)) is not None:
                if self.label_column is not None:
                    self.labels[piece.before] = texts.gather_every(self.width, self.label_column).to_list()
                return quick.cells_of(texts, notation)
        cells = [cell for _, row in self._rows(piece) for cell in row]
        if self.label_column is not None:
            self.labels[piece.before] = cells[self.label_column :: self.width]
        return read_cells(cells, notation)

    def _chunk(self, notation: Notation, piece: Piece) -> Chunk:
        return Chunk(self._cells(piece, notation), partial(self._place, piece))

    def _place(self, piece: Piece, row: int) -> str:
        return f"{self.name}, line {[line for line, _ in self._rows(piece)][row]}"

    def _texts(self, column: int) -> list[str]:
        def of_piece(piece: Piece) -> list[str]:
            if self.is_large:
                from actcli.inputs.delimited import quick

                content = quick.with_plain_ends(piece.content, self.head.dialect)
                if (texts := quick.texts_of(content, self.head.dialect, self.width, self._keeps)) is not None:
                    return texts.gather_every(self.width, column).to_list()
            return [row[column] for _, row in self._rows(piece)]

        kept = map(self.labels.__getitem__, sorted(self.labels))
        found = list(
            chain.from_iterable(kept if column == self.label_column else map(of_piece, self.pieces()))
        )
        names = self.head.names
        is_guarded = listings.is_listing(names) and column <= names.index("x")
        return list(map(unguarded, found)) if is_guarded and "'" in "".join(found) else found
