"""What each cell of a table or a list holds. Plain numbers are read in bulk, and the others one by one."""

import math
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import Any, Literal, NamedTuple

import numpy as np

from actcli.data import GAP
from actcli.errors import Error, excerpt
from actcli.inputs.bits import bit_count, from_bits
from actcli.inputs.numbers import nearest_float, overflows, too_large
from actcli.spreadsheets import is_printed_value
from actcli.wording import option

_GAPS = frozenset(("", "null", "~", "none", "na", "n/a", "#n/a", "<na>", "-", "--", "–", "—"))
_MAY_BE_NUMBER = re.compile(r"[-+−]?(\.?(inf|nan)|[.,]?\d)")
# Few files need the rest, so they are compiled on first use.
_HEXADECIMAL = r"0x[\da-f]{1,200}"
_LONG_INTEGER = r"\s*[-+]?\d{16,300}\s*"
_DECIMAL_COMMA = r"[-+−]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[-+]?\d+)?"
_GROUPED_BY_COMMAS = r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"
_GROUPED_BY_POINTS = r"[-+−]?[1-9]\d{0,2}(\.\d{3})+"
_GROUPED_BY_SPACES = r"[-+−]?[1-9]\d{0,2}([ \xa0\u2009\u202f'’]\d{3})+([.,]\d+)?"
_EXACT_INTEGERS = 2.0**53  # float64 holds every integer below this

Comma = Literal["text", "unknown", "decimal", "grouping"]


class Kind(IntEnum):
    """What a cell holds. From WORD on, it has no value."""

    NUMBER = 0
    ROUNDED = 1  # an integer that float64 does not hold
    BITS = 2  # a bit pattern, decoded
    GAP = 3
    WORD = 4
    HEXADECIMAL = 5  # with no format to decode it, or too wide for that
    OTHER_MARKS = 6  # a number, if points and commas meant something else
    TOO_LARGE = 7  # for float64


class OtherMarks(Error):
    """The file may still be read in another notation."""


class Notation(NamedTuple):
    """How a file writes its numbers."""

    comma: Comma = "text"  # what a comma among digits is; only a text table may leave it open
    points_group: bool = False  # beside decimal commas, as a cell such as 1.234,5 has shown
    bits: str | None = None
    is_data_block: bool = False  # where 0x10 is an integer, and spaces may be commas that were forgotten


PLAIN = Notation()


class Cells(NamedTuple):
    """The values of many cells, with the kind and the text of each that is no plain number."""

    values: np.ndarray  # flat, with NaN for a word
    odd: np.ndarray  # the places of the cells that were read one by one
    kinds: np.ndarray  # of those
    texts: Sequence[str]

    def count(self, kind: Kind) -> int:
        return int(np.count_nonzero(self.kinds == kind.value))

    @property
    def words(self) -> np.ndarray:
        """Indices into `odd`."""
        return np.flatnonzero(self.kinds >= Kind.WORD.value)

    @property
    def is_text(self) -> bool:
        return 2 * self.count(Kind.WORD) > len(self.values) - self.count(Kind.GAP)


def read_cell(text: str, notation: Notation = PLAIN) -> tuple[Kind, float]:
    """A cell's kind and value. That of a bit pattern is left to `with_odd_cells`.

    >>> read_cell("1.234,5", Notation("decimal"))
    (<Kind.NUMBER: 0>, 1234.5)
    """
    text = text.strip().lower()
    if text in _GAPS:
        return Kind.GAP, GAP
    if not _MAY_BE_NUMBER.match(text):
        return Kind.WORD, math.nan
    if notation.comma == "decimal" and re.fullmatch(r"-?\d{1,300},\d+", text):  # only for speed
        return Kind.NUMBER, float(text.replace(",", "."))
    if re.fullmatch(_HEXADECIMAL, text):
        return _read_hexadecimal(text, notation)
    plain = _without_grouping(text, notation)
    return (Kind.OTHER_MARKS, math.nan) if plain is None else _read_decimal(plain)


def _read_hexadecimal(text: str, notation: Notation) -> tuple[Kind, float]:
    if notation.bits:
        is_too_wide = int(text, 16) >> bit_count(notation.bits)
        return Kind.HEXADECIMAL if is_too_wide else Kind.BITS, math.nan
    return _read_decimal(str(int(text, 16))) if notation.is_data_block else (Kind.HEXADECIMAL, math.nan)


def _read_decimal(text: str) -> tuple[Kind, float]:
    value = nearest_float(text)
    if value is None:
        return Kind.WORD, math.nan
    if overflows(text, value):
        return Kind.TOO_LARGE, math.nan
    is_rounded = re.fullmatch(_LONG_INTEGER, text) and int(text) != value
    return Kind.ROUNDED if is_rounded else Kind.NUMBER, value


def _without_grouping(text: str, notation: Notation) -> str | None:
    """With a decimal point, and no mark between thousands. None if its marks do not fit the notation."""
    if re.fullmatch(_GROUPED_BY_SPACES, text):
        if notation.is_data_block and " " in text:
            return None
        text = re.sub(r"[\s'’]", "", text)
    if notation.comma == "decimal":
        if re.fullmatch(_DECIMAL_COMMA, text) or (notation.points_group and is_grouped_by_points(text)):
            return text.replace(".", "").replace(",", ".")
    elif notation.comma == "grouping" and re.fullmatch(_GROUPED_BY_COMMAS, text):
        return text.replace(",", "")
    return None if _has_other_marks(text, notation.comma) else text


def is_grouped_by_points(text: str) -> bool:
    return bool(re.fullmatch(_GROUPED_BY_POINTS, text))


def _has_other_marks(text: str, comma: Comma) -> bool:
    if "," in text:
        return comma != "text" and bool(
            re.fullmatch(_DECIMAL_COMMA, text) or re.fullmatch(_GROUPED_BY_COMMAS, text)
        )
    return comma == "decimal" and bool(re.search(r"\.\d", text)) and nearest_float(text) is not None


def odd_places(values: np.ndarray) -> np.ndarray:
    """Where a bulk conversion failed, or may have rounded an integer."""
    return np.flatnonzero(~(np.abs(values) < _EXACT_INTEGERS))


def with_odd_cells(values: np.ndarray, odd: np.ndarray, texts: Sequence[str], notation: Notation) -> Cells:
    """Fill in `values` at the `odd` places, from the texts there."""
    if not len(odd):
        return Cells(values, odd, odd, texts)
    numbered = {text: i for i, text in enumerate(dict.fromkeys(texts))}
    kinds, meanings = np.array([read_cell(text, notation) for text in numbered], float).T
    if notation.bits:
        patterns = [int(text, 16) for text, kind in zip(numbered, kinds.tolist()) if kind == Kind.BITS]
        meanings[kinds == Kind.BITS] = from_bits(np.array(patterns, np.uint64), notation.bits)
    which = np.fromiter(map(numbered.__getitem__, texts), int, len(texts))
    values = np.require(values, requirements="W")
    values[odd] = meanings[which]
    return Cells(values, odd, kinds[which].astype(int), texts)


def read_cells(cells: Sequence[Any], notation: Notation = PLAIN) -> Cells:
    """Each cell is text, a number or None. Raises TypeError if one is a list or a mapping."""
    values = np.full(len(cells), np.nan) if notation.comma == "decimal" else _plain_floats(cells)
    odd = odd_places(values)
    return with_odd_cells(values, odd, [str(cells[i]) for i in odd.tolist()], notation)


def _plain_floats(cells: Sequence[Any]) -> np.ndarray:
    def plain(cell: Any) -> float:
        try:
            return math.nan if cell is None or (type(cell) is str and "_" in cell) else float(cell)
        except (ValueError, OverflowError):
            return math.nan

    try:
        if not (cells and type(cells[0]) is str and "_" in "".join(cells)):
            return np.fromiter(map(float, cells), np.float64, len(cells))
    except (ValueError, TypeError, OverflowError):
        pass
    return np.fromiter(map(plain, cells), np.float64, len(cells))


def not_a_number(place: str, text: str, notation: Notation) -> Error:
    """The error for a cell that should hold a number."""
    kind = read_cell(text, notation)[0]
    if kind == Kind.TOO_LARGE:
        return too_large(text).within(place)
    if is_printed_value(text):
        return Error(
            f"{place}: {excerpt(text)} is a value as a program prints it, which may drop digits.",
            "Write plain numbers, as float(value) or tensor.tolist() gives them.",
        )
    if kind == Kind.OTHER_MARKS and notation.is_data_block:
        return Error(
            f"{place}: {excerpt(text)} may be one number or several.",
            "Put commas between numbers, and no spaces within one.",
        )
    if kind == Kind.OTHER_MARKS:
        return OtherMarks(
            f"{place}: in {excerpt(text)} the mark may be decimal or may group thousands.",
            "Write decimal points throughout, and no grouping.",
        )
    if kind == Kind.WORD:
        return Error(
            f"{place}: {excerpt(text)} is not a number.", "Correct it, or leave the value empty or null."
        )
    if notation.bits:
        return Error(f"{place}: {excerpt(text)} is too wide for {notation.bits}.", f"Check {option('bits')}.")
    return Error(
        f"{place}: {excerpt(text)} may be an integer or the bits of a float.",
        f"Name the format, as in {option('bits', 'float32')}, or write it in decimal.",
    )


def rounding_note(place: str, texts: Iterable[str]) -> str:
    """The note on cells of which some are ROUNDED. Raises Error if that makes two of them equal."""
    integers = {int(text, 16 if "x" in text else 10) for text in map(str.lower, texts) if _is_long(text)}
    for low, high in pairwise(sorted(integers)):
        if float(low) == float(high):
            raise Error(
                f"{place}: float64 cannot tell {low} from {high}.",
                "Subtract a common offset, or write the values as floats.",
            )
    return f"{place}: its integers beyond 2**53 were rounded to float64."


def _is_long(text: str) -> bool:
    return bool(re.fullmatch(_LONG_INTEGER, text) or re.fullmatch(_HEXADECIMAL, text))


def bits_unused(file: str) -> str:
    return f"{file}: {option('bits')} has no effect: it holds no bit patterns."
