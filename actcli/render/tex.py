"""Write a table as LaTeX tabulars that need no package, and fit a 5.5-inch text block."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from actcli.render.maths import CLOSE, OPEN
from actcli.render.overview import first_rows
from actcli.render.selection import MEASURED_ROWS, rounded
from actcli.render.tables import mapped, text_rows
from actcli.render.tex_text import escaped, math_width, text_width
from actcli.render.text import short
from actcli.results.tables import Block, Table

Mark = Callable[[str], str]  # from `maths.marker`: it tells typed math from plain text

UNPROVED = r"{}^\dagger"
_PAGE = 380  # points: 5.5 inches, less the indent of a paragraph
_PAGE_LINES = 40  # of rows, which leaves room for a header
_FILL = 0.8  # the share of a line that wrapped text fills
_USUAL_GAP, _TIGHT_GAP = 12, 7  # points between columns
_SHORT_HEADER = 50  # points; a longer header may wrap
_KEY_ROOM = 0.45 * _PAGE  # for the columns that every part of a wide table repeats
_KEYS = ("trace", "function", "sample", "layer", "row", "unit", "index", "q", "label", "x", "output", "input")


class Math(str):
    """LaTeX that actcli wrote itself, to be set in math mode. `plain` replaces it where it is too wide."""

    plain: str

    def __new__(cls, latex: str, plain: str = "") -> "Math":
        made = super().__new__(cls, latex)
        made.plain = plain
        return made


class Rounded(Math):
    """A number that is already written out."""


def number(value: float, digits: int = 12) -> str:
    if math.isnan(value):
        return r"\mathrm{NaN}"
    if math.isinf(value):
        return r"\infty" if value > 0 else r"-\infty"
    # Rounded first, so that it gets an exponent only if the full number has one.
    text = short(value, digits) if digits >= 12 else short(rounded(value, digits))
    mantissa, _, exponent = text.partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


class _Column(NamedTuple):
    """How one column is set."""

    place: int  # in the table
    header: str
    side: str
    digits: int
    width: float  # in points; text that is wider wraps
    gap: int = _USUAL_GAP


class _Latex(NamedTuple):
    text: str
    lines: int  # its height on the page, roughly


def _cell(value: Any, digits: int, mark: Mark) -> str:
    """A value as `Math`, or else as text whose math is marked."""
    match value:
        case None:
            return ""
        case Math():
            return value
        case str():
            return mark(value)
        case bool():
            return "yes" if value else "no"
        case int():
            return Rounded(str(value))
        case dict():
            return ", ".join(f"{mark(key)} {_in_text(item, digits, mark)}" for key, item in value.items())
        case list() | tuple():
            return "[" + ", ".join(_in_text(item, digits, mark) for item in value) + "]"
    return Rounded(number(value if isinstance(value, float) else float(value), digits))


def _in_text(value: Any, digits: int, mark: Mark) -> str:
    cell = _cell(value, digits, mark)
    if isinstance(cell, Math):
        return OPEN + cell + CLOSE
    return f"({cell})" if isinstance(value, dict) else cell


def _width(cell: str) -> float:
    return math_width(cell) if isinstance(cell, Math) else text_width(cell)


def _latex(cell: str, column: _Column) -> str:
    """Wrapped, if it is wider than its column."""
    if isinstance(cell, Rounded) or _width(cell) <= column.width:
        return f"${cell}$" if isinstance(cell, Math) else escaped(cell)
    if isinstance(cell, Math):
        content = escaped(cell.plain, column.width) if cell.plain else f"${cell}$"
    else:
        content = escaped(cell, column.width)
    side = r"\raggedright" if column.side == "l" else r"\raggedleft"
    return rf"\parbox[t]{{{column.width:.0f}pt}}{{{side} {content}\strut}}"


def _rows(block: Block) -> list[tuple[Any, ...]]:
    return list(text_rows(block, lambda value: value, lambda value: value))


def _columns(sample: Table, mark: Mark, digits: int, input_digits: int) -> list[_Column]:
    """Each as wide as its cells ask for."""
    rows = [row for compute in sample.blocks for row in _rows(compute())]
    columns = []
    for place, name in enumerate(sample.columns):
        kept = input_digits if name == "x" else digits  # neighbouring inputs must stay distinct
        cells = [_cell(row[place], kept, mark) for row in rows]
        side = "r" if any(isinstance(cell, Rounded) for cell in cells) else "l"
        width = max([_header_width(mark(name)), *map(_width, cells)])
        columns.append(_Column(place, name, side, kept, math.ceil(width)))
    return columns


def _header_width(header: str) -> float:
    whole = text_width(header)
    if whole <= _SHORT_HEADER or OPEN in header:
        return min(whole, _PAGE / 3)
    longest_word = max(map(text_width, re.split(r"(?<=[ _])", header)))
    return min(max(longest_word, whole * 0.65), _PAGE / 3)


def _room(columns: Sequence[_Column]) -> float:
    return sum(column.width + column.gap for column in columns)


def _squeezed(columns: list[_Column], room: float) -> list[_Column]:
    """With the widest columns of text narrowed, as far as they can be, until all fit."""
    limit = max([column.width for column in columns], default=0)
    while _room(columns) > room and limit > _PAGE / 6:
        limit -= 1
        columns = [c._replace(width=min(c.width, limit)) if c.side == "l" else c for c in columns]
    return columns


def _parts(columns: list[_Column]) -> list[list[_Column]]:
    """One part if the columns fit side by side. Else several, each led by the columns that name the rows."""
    if _room(columns) <= _PAGE:
        return [columns]
    count = next((place for place, column in enumerate(columns) if column.header not in _KEYS), 1)
    keys = _squeezed(columns[:count], _KEY_ROOM)
    parts = [list(keys)]
    for column in columns[count:]:
        column = column._replace(width=min(column.width, _PAGE - _room(keys) - column.gap))
        if _room([*parts[-1], column]) > _PAGE:
            parts.append(list(keys))
        parts[-1].append(column)
    return parts


def _fewest_parts(sample: Table, mark: Mark, digits: Sequence[int]) -> list[list[_Column]]:
    layouts = []
    for choice in digits:
        columns = _columns(sample, mark, choice, digits[0])
        layouts += [_parts(columns), _parts([column._replace(gap=_TIGHT_GAP) for column in columns])]
        if min(map(len, layouts)) == 1:
            break
    return min(layouts, key=len)


def write_tex(table: Table, out: IO[bytes], digits: Sequence[int], mark: Mark) -> None:
    """A table that is too wide loses digits, and then goes on in parts below itself. No column is lost.

    One that is too long for a page goes on in further tabulars.

    Args:
        digits: the significant digits to choose from, the most first.
    """
    sample = first_rows(table, MEASURED_ROWS)
    parts = _fewest_parts(sample, mark, digits)
    if sample.rows == table.rows:
        table = sample  # which is computed already
    tabulars = (tabular for columns in parts for tabular in _tabulars(table, columns, mark))
    leading = list(islice(tabulars, len(parts) + 1))
    if len(parts) > 1 and sum(tabular.lines for tabular in leading) <= _PAGE_LINES:
        stacked = "\\\\ \\noalign{\\medskip}\n".join(tabular.text for tabular in leading)
        out.write(f"\\begin{{tabular}}{{@{{}}l@{{}}}}\n{stacked}\\end{{tabular}}\n".encode())
        return
    for place, tabular in enumerate(chain(leading, tabulars)):
        if place:
            out.write(b"\\par\\medskip\n")  # where a page can break
        out.write(tabular.text.encode())


def _tabulars(table: Table, columns: list[_Column], mark: Mark) -> Iterator[_Latex]:
    """These columns of the table, in tabulars that each have the header and fit a page."""
    header = _row(table.columns, columns, mark)
    blocks = mapped(table, lambda block: [_row(values, columns, mark) for values in _rows(block)])
    rows, lines = list[str](), 0
    for row in chain.from_iterable(blocks):
        if rows and lines + row.lines > _PAGE_LINES:
            yield _tabular(columns, header, _Latex("".join(rows), lines))
            rows, lines = [], 0
        rows.append(row.text)
        lines += row.lines
    yield _tabular(columns, header, _Latex("".join(rows), lines))


def _row(values: Sequence[Any], columns: list[_Column], mark: Mark) -> _Latex:
    cells, lines = [], 1
    for column in columns:
        value = values[column.place]
        if type(value) is float:  # only for speed
            cells.append(f"${number(value, column.digits)}$")
            continue
        cell = _cell(value, column.digits, mark)
        cells.append(_latex(cell, column))
        if cells[-1].startswith(r"\parbox"):
            lines = max(lines, math.ceil(_width(cell) / (_FILL * max(column.width, 1))))
    return _Latex(" & ".join(cells) + " \\\\\n", lines)


def _tabular(columns: list[_Column], header: _Latex, body: _Latex) -> _Latex:
    sides = "".join(column.side for column in columns)
    if columns[0].gap == _TIGHT_GAP:
        sides = "@{}" + "@{~~}".join(sides) + "@{}"
    text = f"\\begin{{tabular}}{{{sides}}}\n\\hline\n{header.text}\\hline\n{body.text}\\hline\n"
    if UNPROVED in body.text:
        meaning = f"${UNPROVED}$ reached, but not proved to be the extreme"
        text += f"\\multicolumn{{{len(columns)}}}{{l}}{{{meaning}}}\n"
    return _Latex(text + "\\end{tabular}\n", header.lines + body.lines)
