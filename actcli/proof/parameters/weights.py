"""The weights t for which P + t*Q never falls.

Lemma: it never falls exactly if its slope A + t*B on each smooth interval, and each jump, is at least 0.
Where B > 0 that is t >= -A/B, and where B < 0 it is t <= -A/B. So the weights form a closed interval,
whose ends are among the values and limits of -A/B at the ends of the cells on which that is monotonic.

Every bound that is found is necessary. A cell that cannot be charted is a doubt, and the bounds are
sufficient only once they are confirmed: that is, shown to be all that any doubt asks for.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from actcli.data import End, Span
from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import to_fraction, working_precision
from actcli.formula.rigorous.branches import pruned
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.limits import approaching, far_out, limit
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import ONE, ZERO, Node, X, const, node, nodes, substitute
from actcli.proof.budget import Budget
from actcli.proof.charts import Charts
from actcli.proof.partition import branch_at, one_sided, smooth_intervals
from actcli.proof.periods import beyond_period, is_periodic, period
from actcli.proof.points import Point, sign_at, simplest
from actcli.proof.trends import trend_on

_TAIL_STARTS = [Fraction(2**bits) for bits in range(0, 24, 2)]  # how far out a periodic tail is looked for
_PHASES = 8  # places in a period at which an oscillating tail is followed


class WeightLimit(NamedTuple):
    """side*t is at least a number from `least` to `most`, which are one if it is known exactly."""

    side: int  # 1 for a lower bound on t, and -1 for an upper one
    least: Node
    most: Node
    is_flat: bool = False  # at the bound itself, the function is constant on some interval


class _Slope(NamedTuple):
    """A + t*B on an open interval."""

    fixed: Node  # A
    weighted: Node  # B
    lo: Point
    hi: Point


_IMPOSSIBLE = [WeightLimit(side=side, least=ONE, most=ONE) for side in (1, -1)]  # t >= 1 and t <= -1


def weight_bounds(
    fixed: Node, weighted: Node, interval: Span, strict: bool, charts: Charts
) -> list[WeightLimit] | None:
    """At most one bound for each side, or None if no weight will do. Raises TooHard if that is not proved.

    Args:
        fixed: P, which must have a value throughout the interval.
        weighted: Q, likewise.
        interval: the range of the variable.
        strict: whether the function must also never be flat. Only then is a bound marked as flat.
        charts: where signs are found, and work is counted.
    """
    search = _Search(fixed, weighted, strict, charts)
    lo, hi = _without_repeats(fixed, weighted, *interval)
    for cell in smooth_intervals(node("add", fixed, weighted), Point.at(lo), Point.at(hi), charts):
        search.add_interval(cell.lo, cell.hi)
    bounds = _tightest_on_each_side(search.bounds)
    if not _are_opposed(bounds):
        far = [bound for doubt in search.doubts for bound in _from_oscillation(doubt)]
        bounds = _tightest_on_each_side(bounds + far)
    if _are_opposed(bounds):
        return None
    if not search.has_rough_interval:
        with suppress(TooHard):
            for doubt in search.doubts:
                _confirm(doubt, bounds, strict, charts)
            return bounds
    _confirm_by_trends(fixed, weighted, (lo, hi), bounds, strict, charts.budget)
    return bounds


def _without_repeats(fixed: Node, weighted: Node, lo: End, hi: End) -> Span:
    """The interval, with each end that lies in a periodic tail moved in to leave one period of it.

    Lemma: where P and Q both repeat, so do their slopes and jumps, and each period sets the same bounds.
    """
    length = beyond_period(node("add", fixed, weighted))
    if length and hi - lo > length:
        return Fraction(0), length
    if any(part.op in ("floor", "sin", "cos", "tan") for part in nodes(fixed, weighted)):
        hi = _end_of_first_period(fixed, weighted, lo, hi, 1)
        lo = _end_of_first_period(fixed, weighted, hi, lo, -1)
    return lo, hi


def _end_of_first_period(fixed: Node, weighted: Node, other: End, end: End, side: int) -> End:
    """`end` is the right (1) or left (-1) end of an interval, and `other` the opposite one."""
    for distance in _TAIL_STARTS:
        start = side * distance if distance > side * other else other
        if side * start >= side * end:
            break
        tail = Interval.between(start, end) if side > 0 else Interval.between(end, start)
        length = beyond_period(node("add", pruned(fixed, tail), pruned(weighted, tail)))
        if length:
            return start + side * length if length < side * (end - start) else end
    return end


class _Search:
    """Collects the bounds that each smooth interval sets, and the doubts that it leaves."""

    def __init__(self, fixed: Node, weighted: Node, strict: bool, charts: Charts) -> None:
        self.fixed, self.weighted, self.strict, self.charts = fixed, weighted, strict, charts
        self.bounds: list[WeightLimit] = []
        self.doubts: list[_Slope] = []
        self.has_rough_interval = False  # one whose branch or jumps are not known

    def add_interval(self, lo: Point, hi: Point) -> None:
        try:
            p, q = self._only_branch(self.fixed, lo, hi), self._only_branch(self.weighted, lo, hi)
            self._add_slope(_one_period(_Slope(derivative(p), derivative(q), lo, hi)))
            for end, side in ((lo, 1), (hi, -1)):
                if end.finite:
                    jumps = self._jump(self.fixed, p, end, side), self._jump(self.weighted, q, end, side)
                    self.bounds += _from_jump(*jumps, end)
        except TooHard:
            self.has_rough_interval = True

    def _only_branch(self, tree: Node, lo: Point, hi: Point) -> Node:
        interval, *others = smooth_intervals(tree, lo, hi, self.charts)
        if others or interval.tree is None:
            raise TooHard
        return interval.tree

    def _jump(self, tree: Node, smooth: Node, point: Point, side: int) -> Node:
        """From left to right, between the value at the point and the limit on that side of it."""
        at = branch_at(tree, point, self.charts.budget)
        beside = smooth if at is smooth else one_sided(smooth, point, side)
        if at is None or not isinstance(beside, Node):
            raise TooHard
        return side * (beside - at)

    def _add_slope(self, slope: _Slope) -> None:
        for lo, hi, side in self.charts.of(slope.weighted, slope.lo, slope.hi, strict=True):
            if side is None:
                self.doubts.append(slope._replace(lo=lo, hi=hi))
            elif side == 0:
                self._add_unweighted(slope, lo, hi)
            else:
                self._add_weighted(slope, lo, hi, side)

    def _add_unweighted(self, slope: _Slope, lo: Point, hi: Point) -> None:
        """Where B is 0, A must pass by itself."""
        for start, end, sign in self.charts.of(slope.fixed, lo, hi, strict=False):
            if sign is None:
                self.doubts.append(slope._replace(lo=start, hi=end))
            elif sign < 0 or (self.strict and sign == 0):
                self.bounds += _IMPOSSIBLE

    def _add_weighted(self, slope: _Slope, lo: Point, hi: Point, side: int) -> None:
        """Where B has the sign `side`, side*t must be at least the supremum of -side*A/B."""
        ratio = -side * slope.fixed / slope.weighted
        for start, end, direction in self.charts.of(derivative(ratio), lo, hi, strict=False):
            if direction is None:
                self.doubts.append(slope._replace(lo=start, hi=end))
                continue
            top, inwards = (end, -1) if direction > 0 else (start, 1)
            value = _supremum(ratio, slope, top, inwards)
            if isinstance(value, Node):
                bound = bound_at(side, value, top)
                self.bounds.append(bound._replace(is_flat=self.strict and direction == 0))
            elif value == math.inf:
                self.bounds += _IMPOSSIBLE
            else:
                self.doubts.append(slope._replace(lo=start, hi=end))


def _one_period(slope: _Slope) -> _Slope:
    """Lemma: a periodic slope takes all its values in any interval that is longer than its period."""
    both = node("add", slope.fixed, slope.weighted)
    length = beyond_period(both) if is_periodic(both) else None
    if not length or slope.hi.lo - slope.lo.hi <= length:
        return slope
    return slope._replace(lo=Point.at(Fraction(0)), hi=Point.at(length))


def _from_jump(fixed: Node, weighted: Node, point: Point) -> list[WeightLimit]:
    """A jump of fixed + t*weighted must not be negative."""
    if side := known(sign_at(weighted, point)):
        return [bound_at(side, -side * fixed / weighted, point)]
    return _IMPOSSIBLE if known(sign_at(fixed, point)) < 0 else []


def _supremum(ratio: Node, slope: _Slope, point: Point, side: int) -> Node | float:
    """The limit of the ratio at the end of a cell towards which it rises."""
    is_inner_root = not point.exact and point not in (slope.lo, slope.hi)
    if is_inner_root and sign_at(slope.weighted, point) == 0 and sign_at(slope.fixed, point):
        return math.inf  # a pole
    return one_sided(ratio, point, side)


def _from_oscillation(doubt: _Slope) -> Iterator[WeightLimit]:
    """Bounds from an infinite tail whose turns never end, as in x*cos(x) + t*x.

    Lemma: at x = phase + n*period, each wave is a constant. The slope must pass at those points for
    every large n, so it must pass in the limit.
    """
    waves = [part for part in nodes(doubt.fixed, doubt.weighted) if part.op in ("sin", "cos")]
    waves = list(filter(is_periodic, waves))
    common = period(sum(waves, ZERO))
    if common is None:
        return
    for step in range(_PHASES):
        frozen = {wave: substitute(wave, {X: common * Fraction(step, _PHASES)}) for wave in waves}
        fixed, weighted = substitute(doubt.fixed, frozen), substitute(doubt.weighted, frozen)
        for end, towards in ((doubt.lo, -1), (doubt.hi, 1)):
            if not end.finite:
                yield from _at_infinity(fixed, weighted, towards)


def _at_infinity(fixed: Node, weighted: Node, towards: int) -> list[WeightLimit]:
    """What it takes for A + t*B not to be negative far out, towards +inf or -inf."""
    side = _sign_far_out(weighted, towards)
    if side == 0 and _sign_far_out(fixed, towards) == -1:
        return _IMPOSSIBLE
    if not side:
        return []
    value = limit(-side * fixed / weighted, None, towards)
    if isinstance(value, Node):
        return [WeightLimit(side=side, least=value, most=value)]
    return _IMPOSSIBLE if value == math.inf else []


def _sign_far_out(tree: Node, towards: int) -> int | None:
    try:
        return far_out().sign(approaching(tree, None, towards))
    except TooHard:
        return None


def bound_at(side: int, value: Node, point: Point) -> WeightLimit:
    """The bound that side*t is at least a smooth tree's value at a point."""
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


def _tightest_on_each_side(bounds: list[WeightLimit]) -> list[WeightLimit]:
    groups = ([bound for bound in bounds if bound.side == side] for side in (1, -1))
    return [_tightest(group) for group in groups if group]


def _tightest(bounds: list[WeightLimit]) -> WeightLimit:
    """Of bounds on one side. Lemma: a maximum lies between the largest `least` and the largest `most`."""
    best = bounds[0]
    for bound in bounds[1:]:
        if known(constant_sign(bound.least - best.least)) > 0:
            best = best._replace(least=bound.least)
        lead = known(constant_sign(bound.most - best.most))
        if lead > 0 or (lead == 0 and bound.is_flat):
            best = best._replace(most=bound.most, is_flat=bound.is_flat)
    return best


def _are_opposed(bounds: list[WeightLimit]) -> bool:
    """Whether the lower bound is above the upper one."""
    return len(bounds) == 2 and known(constant_sign(bounds[0].least + bounds[1].least)) > 0


def _confirm(doubt: _Slope, bounds: list[WeightLimit], strict: bool, charts: Charts) -> None:
    """Raises TooHard unless a cell that could not be charted allows every weight within the bounds.

    Lemma: A + t*B is positive for all t in an interval if it is at each finite end, and B does not
    bring it down towards an infinite one. The same holds for "not negative".
    """

    def require(tree: Node, signs: set[int]) -> None:
        if any(cell.sign not in signs for cell in charts.of(tree, doubt.lo, doubt.hi, strict=False)):
            raise TooHard

    for tree in _at_finite_ends(doubt.fixed, doubt.weighted, bounds):
        require(tree, {1} if strict else {0, 1})
    for tree in _towards_open_ends(doubt.weighted, bounds):
        require(tree, {0, 1})


def _confirm_by_trends(
    fixed: Node, weighted: Node, interval: Span, bounds: list[WeightLimit], strict: bool, budget: Budget
) -> None:
    """As `_confirm`, but of the functions and not their slopes, so that it can cover a staircase."""

    def require(tree: Node, must_be_strict: bool) -> None:
        trend = trend_on(tree, *interval, budget)
        if trend is None or trend.direction < 0 or (must_be_strict and not trend.strict):
            raise TooHard

    for tree in _at_finite_ends(fixed, weighted, bounds):
        require(tree, strict)
    for tree in _towards_open_ends(weighted, bounds):
        require(tree, False)


def _at_finite_ends(fixed: Node, weighted: Node, bounds: list[WeightLimit]) -> list[Node]:
    """The sum for the least and greatest weights that may be allowed, or for 0 if all are."""
    weights = [bound.side * bound.least for bound in bounds] or [ZERO]
    return [fixed + weight * weighted for weight in weights]


def _towards_open_ends(weighted: Node, bounds: list[WeightLimit]) -> list[Node]:
    """What the sum gains as the weight moves by 1 towards each side that has no bound."""
    bounded = {bound.side for bound in bounds}
    return [-side * weighted for side in (1, -1) if side not in bounded]
