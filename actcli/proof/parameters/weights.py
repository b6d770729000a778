"""The weights t for which P + t*Q never falls.

Lemma: it never falls exactly if its slope A + t*B on each smooth stretch, and each jump, is at least 0.
Where B > 0 that is t >= -A/B, and where B < 0 it is t <= -A/B. So the weights form a closed interval,
whose ends are among the values and limits of -A/B at the ends of the cells on which that is monotonic.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from actcli.data import Span
from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import to_fraction, working_precision
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import enclose
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import ONE, ZERO, Node, X, const, node, substitute
from actcli.proof.charts import Charts
from actcli.proof.partition import branch_at, one_sided, smooth_intervals
from actcli.proof.periods import beyond_period
from actcli.proof.points import Point, sign_at, simplest


class WeightLimit(NamedTuple):
    """side*t is at least a number from `least` to `most`, which are one if it is known exactly."""

    side: int
    least: Node
    most: Node
    is_flat: bool = False  # at the bound itself, the function is constant on some stretch


class _Slope(NamedTuple):
    fixed: Node  # A
    weighted: Node  # B
    lo: Point
    hi: Point


_IMPOSSIBLE = [WeightLimit(side=side, least=ONE, most=ONE) for side in (1, -1)]  # t >= 1 and t <= -1


def weight_bounds(
    fixed: Node, weighted: Node, interval: Span, strict: bool, charts: Charts
) -> list[WeightLimit] | None:
    """At most one for each side, or None if no weight will do. Only `strict` marks any as flat."""
    both = node("add", fixed, weighted)
    lo, hi = interval
    period = beyond_period(both)
    if period and hi - lo > period:
        lo, hi = Fraction(0), period
    doubts: list[_Slope] = []
    found: list[WeightLimit] = []
    for cell in smooth_intervals(both, Point.at(lo), Point.at(hi), charts):
        p, q = (_only_branch(tree, cell.lo, cell.hi, charts) for tree in (fixed, weighted))
        found += _from_slope(_Slope(derivative(p), derivative(q), cell.lo, cell.hi), strict, charts, doubts)
        for end, side in ((cell.lo, 1), (cell.hi, -1)):
            if end.finite:
                a, b = (
                    _jump(tree, smooth, end, side, charts) for tree, smooth in ((fixed, p), (weighted, q))
                )
                found += _from_jump(a, b, end)
    bounds = [
        _tightest(alike) for side in (1, -1) if (alike := [each for each in found if each.side == side])
    ]
    if len(bounds) == 2 and known(constant_sign(bounds[0].least + bounds[1].least)) > 0:
        return None
    for doubt in doubts:
        _confirm(doubt, bounds, charts)
    return bounds


def _only_branch(tree: Node, lo: Point, hi: Point, charts: Charts) -> Node:
    stretch, *others = smooth_intervals(tree, lo, hi, charts)
    if others or stretch.tree is None:
        raise TooHard
    return stretch.tree


def _jump(tree: Node, smooth: Node, point: Point, side: int, charts: Charts) -> Node:
    """From left to right, between the value at the point and the limit on that side of it."""
    at = branch_at(tree, point, charts.budget)
    beside = smooth if at is smooth else one_sided(smooth, point, side)
    if at is None or not isinstance(beside, Node):
        raise TooHard
    return side * (beside - at)


def _from_jump(fixed: Node, weighted: Node, point: Point) -> list[WeightLimit]:
    if side := known(sign_at(weighted, point)):
        return [bound_at(side, -side * fixed / weighted, point)]
    return _IMPOSSIBLE if known(sign_at(fixed, point)) < 0 else []


def _from_slope(slope: _Slope, strict: bool, charts: Charts, doubts: list[_Slope]) -> Iterator[WeightLimit]:
    for lo, hi, side in charts.of(slope.weighted, slope.lo, slope.hi, strict=True):
        ratio = -(side or 0) * slope.fixed / slope.weighted if side else ZERO
        subject = ZERO if side is None else derivative(ratio) if side else slope.fixed
        for start, end, sign in charts.of(subject, lo, hi, strict=False):
            if side is None or sign is None:
                doubts.append(slope._replace(lo=start, hi=end))
            elif side == 0:
                yield from _IMPOSSIBLE if sign < 0 or (strict and sign == 0) else []
            else:
                top, inwards = (end, -1) if sign > 0 else (start, 1)
                value = _limit(ratio, slope, top, inwards)
                if isinstance(value, Node):
                    yield bound_at(side, value, top)._replace(is_flat=strict and sign == 0)
                elif value == math.inf:
                    yield from _IMPOSSIBLE
                else:
                    doubts.append(slope._replace(lo=start, hi=end))


def _limit(ratio: Node, slope: _Slope, point: Point, side: int) -> Node | float:
    """At the end of a cell where the ratio is greatest."""
    is_inner_root = not point.exact and point not in (slope.lo, slope.hi)
    if is_inner_root and sign_at(slope.weighted, point) == 0 and sign_at(slope.fixed, point):
        return math.inf  # a pole, which the ratio rises towards
    return one_sided(ratio, point, side)


def bound_at(side: int, value: Node, point: Point) -> WeightLimit:
    if point.exact or not value.varies:
        exact = substitute(value, {X: point.exact}) if point.exact else value
        return WeightLimit(side=side, least=exact, most=exact)
    point.narrow(256)
    with working_precision(384):
        values = enclose(value, point.box)
    if not values.bounded:
        raise TooHard
    least, most = to_fraction(values.lo), to_fraction(values.hi)
    simple = simplest(least, most)
    if simple.denominator < 10**9 and sign_at(value - simple, point) == 0:
        least = most = simple
    return WeightLimit(side=side, least=const(least), most=const(most))


def _tightest(bounds: list[WeightLimit]) -> WeightLimit:
    best = bounds[0]
    for each in bounds[1:]:
        if known(constant_sign(each.least - best.least)) > 0:
            best = best._replace(least=each.least)
        lead = known(constant_sign(each.most - best.most))
        if lead > 0 or (lead == 0 and each.is_flat):
            best = best._replace(most=each.most, is_flat=each.is_flat)
    return best


def _confirm(doubt: _Slope, bounds: list[WeightLimit], charts: Charts) -> None:
    """Raises TooHard unless a cell that could not be charted allows every weight within the bounds.

    Lemma: A + t*B is positive for all t in an interval if it is at each finite end, and B does not
    bring it down towards an infinite one.
    """
    ends = [each.side * each.least for each in bounds] or [ZERO]
    tests = [(doubt.fixed + end * doubt.weighted, (1,)) for end in ends]
    open_sides = {1, -1} - {each.side for each in bounds}
    for tree, allowed in [*tests, *((-side * doubt.weighted, (0, 1)) for side in open_sides)]:
        if any(cell.sign not in allowed for cell in charts.of(tree, doubt.lo, doubt.hi, strict=False)):
            raise TooHard
