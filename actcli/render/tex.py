"""Write a table as a LaTeX tabular that needs no package, and fits a 5.5-inch text block."""

import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import IO, Any, NamedTuple

from actcli.render.overview import first_rows
from actcli.render.selection import MEASURED_ROWS, rounded
from actcli.render.tables import is_text, mapped, text_rows
from actcli.render.tex_text import escaped, math_width, text_width
from actcli.render.text import short
from actcli.results.tables import Block, Table

UNPROVED = r"{}^\dagger"
_PAGE = 380  # points: 5.5 inches, less the indent of a paragraph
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
    mantissa, _, exponent = short(float(value), digits).partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


class _Column(NamedTuple):
    """How one column is set."""

    place: int  # in the table
    header: str
    side: str
    digits: int
    width: float  # in points; text that is wider wraps
    gap: int = _USUAL_GAP


class _Cells:
    """Writes and measures cells. `mark` tells typed math from plain text."""

    def __init__(self, mark: Callable[[str], str]) -> None:
        self.mark = mark

    def latex(self, value: Any, column: _Column) -> str:
        """The whole cell, wrapped if it is wider than its column."""
        if isinstance(value, float | int) or self.width(value, column.digits) <= column.width:
            return self._content(value, column.digits, can_break=False)
        plain = value.plain if isinstance(value, Math) and value.plain else value
        content = self._content(plain, column.digits, can_break=True)
        side = r"\raggedright" if column.side == "l" else r"\raggedleft"
        return rf"\parbox[t]{{{column.width:.0f}pt}}{{{side} {content}\strut}}"

    def _content(self, value: Any, digits: int, can_break: bool) -> str:
        match value:
            case None:
                return ""
            case Math():
                return f"${value}$"
            case str():
                return escaped(self.mark(value), can_break)
            case bool():
                return "yes" if value else "no"
            case dict():
                return self._content(
                    [f"{key} = {_shown(item, digits)}" for key, item in value.items()], digits, can_break
                )
            case list() | tuple():
                return "{}[" + ", ".join(self._content(item, digits, can_break) for item in value) + "]"
        return f"${_number(value, digits)}$"

    def width(self, value: Any, digits: int) -> float:
        match value:
            case None | bool():
                return text_width("yes")
            case Math():
                return math_width(value)
            case str():
                return text_width(self.mark(value))
            case dict():
                return self.width([f"{key} = {_shown(item, digits)}" for key, item in value.items()], digits)
            case list() | tuple():
                return sum(self.width(item, digits) + text_width(", ") for item in value)
        return math_width(_number(value, digits))


def _number(value: float | Decimal, digits: int) -> str:
    """Rounded, but with an exponent only where the full number would have one."""
    return str(value) if isinstance(value, int) else number(rounded(float(value), digits), max(digits, 12))


def _shown(value: Any, digits: int) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(_shown(item, digits) for item in value)}]"
    return short(value, digits) if isinstance(value, float | Decimal) else str(value)


def _rows(block: Block) -> list[tuple[Any, ...]]:
    return list(text_rows(block, lambda value: value, lambda value: value))


def _columns(sample: Table, cells: _Cells, digits: int, input_digits: int) -> list[_Column]:
    """Each as wide as its cells ask for."""
    rows = [row for compute in sample.blocks for row in _rows(compute())]
    columns = []
    for place, name in enumerate(sample.columns):
        values, kept = [row[place] for row in rows], input_digits if name == "x" else digits
        first = next((value for value in values if value is not None), None)
        side = "l" if is_text(first) and not isinstance(first, Rounded) else "r"
        width = max([_header_width(name, cells), *(cells.width(value, kept) for value in values)])
        columns.append(_Column(place, name, side, kept, math.ceil(width)))
    return columns


def _header_width(name: str, cells: _Cells) -> float:
    whole = cells.width(name, 0)
    if whole <= _SHORT_HEADER or "$" in name:
        return min(whole, _PAGE / 3)
    longest_word = max(cells.width(word, 0) for word in re.split(r"(?<=[ _])", name))
    return min(max(longest_word, whole / 2), _PAGE / 3)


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


def _fewest_parts(sample: Table, cells: _Cells, digits: Sequence[int]) -> list[list[_Column]]:
    layouts = []
    for choice in digits:
        columns = _columns(sample, cells, choice, digits[0])
        layouts += [_parts(columns), _parts([column._replace(gap=_TIGHT_GAP) for column in columns])]
        if min(map(len, layouts)) == 1:
            break
    return min(layouts, key=len)


def write_tex(table: Table, out: IO[bytes], digits: Sequence[int], mark: Callable[[str], str]) -> None:
    """A table that is too wide loses digits, and then goes on in parts below itself. No column is lost.

    Args:
        digits: the significant digits to choose from, the most first.
        mark: a function from `maths.marker`.
    """
    cells, sample = _Cells(mark), first_rows(table, MEASURED_ROWS)
    parts = _fewest_parts(sample, cells, digits)
    if sample.rows == table.rows:
        table = sample  # which is computed already
    if len(parts) == 1:
        _write_part(table, parts[0], cells, out)
        return
    out.write(b"\\begin{tabular}{@{}l@{}}\n")
    for place, columns in enumerate(parts):
        if place:
            out.write(b"\\\\ \\noalign{\\medskip}\n")
        _write_part(table, columns, cells, out)
    out.write(b"\\end{tabular}\n")


def _write_part(table: Table, columns: list[_Column], cells: _Cells, out: IO[bytes]) -> None:
    def line(values: Sequence[Any]) -> str:
        return " & ".join(cells.latex(values[column.place], column) for column in columns) + " \\\\\n"

    sides = "".join(column.side for column in columns)
    if columns[0].gap == _TIGHT_GAP:
        sides = "@{}" + "@{~~}".join(sides) + "@{}"
    out.write(f"\\begin{{tabular}}{{{sides}}}\n\\hline\n{line(table.columns)}\\hline\n".encode())
    has_dagger = False
    for lines in mapped(table, lambda block: "".join(map(line, _rows(block)))):
        out.write(lines.encode())
        has_dagger |= UNPROVED in lines
    out.write(b"\\hline\n")
    if has_dagger:
        meaning = f"${UNPROVED}$ reached, but not proved to be the extreme"
        out.write(f"\\multicolumn{{{len(columns)}}}{{l}}{{{meaning}}}\n".encode())
    out.write(b"\\end{tabular}\n")
