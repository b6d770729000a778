"""The largest difference between two slopes, or between a written gradient and the true slope.

Between the breakpoints a slope is a tree like any other. Each breakpoint is looked at by itself.
"""

import math

from actcli.data import End
from actcli.formula.derivative import slope
from actcli.formula.rigorous.balls import working_precision
from actcli.formula.rigorous.branches import Undefined, branch
from actcli.formula.rigorous.limits import Limit, is_unknown
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.rigorous.slopes import one_sided_slopes as slopes_beside
from actcli.formula.rigorous.slopes import slope_at
from actcli.formula.tree import NO_VALUE, ZERO, Node, fold
from actcli.proof.bounds.distance import Distance, distance
from actcli.proof.bounds.search import PRECISION
from actcli.proof.bounds.values import value
from actcli.proof.budget import Budget
from actcli.proof.partition import place_of
from actcli.proof.points import Point

_POINT_COST = 500  # in a budget's steps, besides the signs that are asked for


def slope_distance(function: Node, reference: Node, order: int, lo: End, hi: End, seconds: float) -> Distance:
    """`distance` between the slopes of that order, or with order 0 between the values.

    A point where either has a value but no finite slope is left out. Its neighbours show an infinite one.
    """

    def at_breakpoint(point: Point, budget: Budget) -> tuple[Node, Node] | None:
        ours, theirs = (_slope_or_no_value(tree, order, point, budget) for tree in (function, reference))
        if isinstance(ours, Node) and isinstance(theirs, Node):
            return ours, theirs
        return (NO_VALUE, ZERO) if NO_VALUE in (ours, theirs) else None

    if not order:
        return distance(function, reference, lo, hi, seconds)
    return distance(slope(function, order), slope(reference, order), lo, hi, seconds, at_breakpoint)


def _slope_or_no_value(tree: Node, order: int, point: Point, budget: Budget) -> Limit:
    budget.spend(_POINT_COST)
    try:
        return slope_at(tree, order, place_of(point, budget), point.exact)
    except Undefined:
        return NO_VALUE


def gradient_distance(written: Node, function: Node, lo: End, hi: End, seconds: float) -> Distance:
    """`distance` from a written gradient to the true slope, wherever the function has a value.

    At a kink, the error is how far the gradient lies outside the two one-sided slopes. At a jump, and
    where a one-sided slope is infinite, there is none.
    """

    def at_breakpoint(point: Point, budget: Budget) -> tuple[Node, Node] | None:
        budget.spend(_POINT_COST)
        at = place_of(point, budget)
        if not (sides := _finite_sides(function, point, budget)):
            return None
        try:
            given = branch(written, at)
        except Undefined:
            return NO_VALUE, sides[0]
        excesses = {known(at.sign(given - side)) for side in sides}
        if excesses not in ({1}, {-1}):
            return given, given
        is_first_nearer = known(at.sign(sides[0] - sides[-1])) in excesses
        return given, sides[0 if is_first_nearer else -1]

    in_domain = fold("add", written, fold("mul", ZERO, function))
    return distance(in_domain, slope(function), lo, hi, seconds, at_breakpoint)


def _finite_sides(function: Node, point: Point, budget: Budget) -> list[Node]:
    """The one-sided slopes, or nothing if the function has no value, jumps, or is infinitely steep."""
    try:
        sides = slopes_beside(function, place_of(point, budget), point.exact).values()
    except Undefined:
        return []
    if any(side is not None and is_unknown(side) for side in sides):
        raise TooHard
    finite = [side for side in sides if isinstance(side, Node)]
    return finite if len(finite) == len(sides) else []


def one_sided_slopes(function: Node, point: Point) -> tuple[float, float]:
    """On the left and on the right of a finite point. NaN for a jump, a side with no values, or a doubt."""
    with working_precision(PRECISION):
        try:
            sides = slopes_beside(function, place_of(point), point.exact)
        except (Undefined, TooHard):
            sides = {}
        return _as_float(sides.get(-1), point), _as_float(sides.get(1), point)


def _as_float(found: Limit | None, point: Point) -> float:
    values = None if found is None else value(found, point)
    return float(values.lo) + 0.0 if values else math.nan
