"""The ends of a set of values as floats, rounded inwards, so that whoever types one in gets a pass."""

import math
import sys
from fractions import Fraction

from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.text import to_text
from actcli.proof.points import Point, compare
from actcli.proof.sets import Part
from actcli.results.solutions import LowerEnd, Undecided, UpperEnd, ValueRange

_LONGEST_FORM = 40  # characters


def as_floats(part: Part) -> ValueRange:
    """A float stands for the decimal that Python prints for it, as it does when it is typed."""
    included = part.has_lo, part.has_hi
    (lo, is_lo_exact), (hi, is_hi_exact) = _inwards(part.lo, 1), _inwards(part.hi, -1)
    if lo <= hi:
        return ValueRange((LowerEnd(lo), UpperEnd(hi)), included, (is_lo_exact, is_hi_exact))
    nearest = float(part.lo)  # no float lies inside
    return ValueRange((nearest, nearest), included, (False, False), _closed_form(part))


def _inwards(end: Point, side: int) -> tuple[float, bool]:
    """The nearest float that is at the end or on that side of it, and whether it is at it."""
    value = float(end)
    if not end.finite:
        return value, True
    if not sys.float_info.min < abs(value) < sys.float_info.max and end.ends != (0, 0):
        raise Undecided("size")
    while True:
        try:
            order = compare(Point.at(Fraction(repr(value))), end)
        except TooHard:
            order = -side
        if order != -side:
            return value, order == 0
        value = math.nextafter(value, side * math.inf)


def _closed_form(part: Part) -> str | None:
    if not (part.is_point and part.lo.exact):
        return None
    text = to_text(simplify(part.lo.exact))
    return text if len(text) <= _LONGEST_FORM else None
