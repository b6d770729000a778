"""Cut a text table into pieces, and those into rows. This defines the format; `quick` only speeds it up."""

import csv
import io
import re
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from actcli import caps
from actcli.errors import Error
from actcli.inputs.cells import Kind, read_cell

BLANKS = "\t "  # tables parted by these need not quote their text
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")
_LONE_CR, _STAND_IN = re.compile(r"\r(?!\r*\n)"), "\udc0d"  # no UTF-8 text has the latter
Row = tuple[int, list[str]]  # after the number of the line that it starts on


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of blanks
    has_quotes: bool = True
    is_padded: bool = False  # blanks around a cell only line up the columns
    has_cr_ends: bool = True  # if not, a lone CR is text, which pandas does not put in quotes


class BadQuotes(Error):
    pass


class Piece(NamedTuple):
    before: int  # lines
    content: bytes  # whole rows


def is_well_quoted(lines: bytes, dialect: Dialect) -> bool:
    """Whether quotes only enclose whole cells, or are doubled within them."""
    codes = np.frombuffer(lines, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    edges = dialect.separator.encode() + b'"\n'
    before, after = codes[quotes[::2] - 1].tobytes(), codes[quotes[1::2] + 1].tobytes()
    return len(before) == len(after) and not (before.strip(edges) or after.strip(edges + b"\r"))


def pieces(file: IO[bytes], start: int, before: int, dialect: Dialect, size: int) -> Iterator[Piece]:
    """Pieces of about `size` bytes, from the byte `start`, which `before` lines precede."""
    file.seek(start)
    held = b""
    while more := file.read(max(size, len(held))):
        held += more
        if end := _end_of_rows(held, dialect):
            content, held = held[:end], held[end:]
            yield Piece(before, content)
            before += int(np.count_nonzero(np.frombuffer(content, np.uint8) == ord("\n")))
            if dialect.has_cr_ends and b"\r" in content:
                before += content.count(b"\r") - content.count(b"\r\n")
    if held:
        yield Piece(before, held + b"\n")


def _end_of_rows(text: bytes, dialect: Dialect) -> int:
    """Where the last whole row ends: at a line end that is not within quotes. 0 if there is none."""
    cr = b"\r" if dialect.has_cr_ends else b"\n"
    end = text.rfind(b"\n") + 1 or text.rfind(cr, 0, -1) + 1
    if not (dialect.has_quotes and b'"' in text) or is_well_quoted(text[:end], dialect):
        return end
    blanks = " \t" if dialect.is_padded else ""
    edges = re.escape(cr + (dialect.separator + blanks).encode())
    # Plain text, a quote within a cell, as in 5" disk, or a whole quoted cell
    closed = re.compile(rb'(?:[^"]++|(?<=[^\n%s])"|"[^"]*+(?:""[^"]*+)*+")*+' % edges)
    while (match := closed.match(text, 0, end)) and 0 < end - match.end() <= caps.CELL_LENGTH:
        end = max(text.rfind(b"\n", 0, match.end()), text.rfind(cr, 0, match.end())) + 1
    return end


def split(piece: Piece, dialect: Dialect, file: str, strict: bool = True) -> Iterator[Row]:
    """The rows of a piece. If `strict`, a quote that is not closed raises BadQuotes."""
    text, hidden = piece.content.decode(), 0
    if not dialect.has_cr_ends and "\r" in text:
        text, hidden = _LONE_CR.subn(_STAND_IN, text)
    reader, line = _reader(text, dialect, strict), piece.before + 1
    try:
        for row in reader:
            last = piece.before + reader.line_num
            if strict and last > line and _swallows_rows(row, dialect):
                raise csv.Error
            if hidden:
                row = [cell.replace(_STAND_IN, "\r") for cell in row]
            yield line, list(map(str.strip, row)) if dialect.is_padded else row
            line = last + 1
    except csv.Error:
        raise BadQuotes(
            f"{file}, line {line}: a quotation mark is not closed, or a cell is too long.",
            'Put text that has one in quotes, and double it: "a""b".',
        ) from None


def _reader(text: str, dialect: Dialect, strict: bool) -> Any:
    lines: Iterator[str] = io.StringIO(text, newline="")
    if dialect.separator == " ":
        lines = (line.strip(" \t\r\n").replace("\t", " ") + "\n" for line in lines)
    return csv.reader(
        lines,
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.has_quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.is_padded,
        strict=strict and (dialect.separator == " " or not dialect.is_padded),
    )


def _swallows_rows(row: list[str], dialect: Dialect) -> bool:
    """A cell of several lines has lost its closing quote if it holds tabs, or could not be read strictly."""
    return dialect.is_padded or (dialect.separator == "\t" and any("\t" in cell for cell in row))


def is_empty(row: list[str], width: int) -> bool:
    """A lone pair of quotes is how a table of one column holds a gap."""
    if len(row) == 1:
        return row[0].isspace() or (not row[0] and width > 1)
    return not any(row)


def is_comment(row: list[str], width: int, starts_with_labels: bool) -> bool:
    """It lacks the table's columns: it has another number of them, or words alone where numbers belong."""
    if not row[0].startswith("#") or _SPREADSHEET_ERROR.fullmatch(row[0]):
        return False
    return len(row) != width or (not starts_with_labels and all(read_cell(c)[0] == Kind.WORD for c in row))
