"""Slopes from the branch that applies, for the points where the chain rule is in doubt."""

import math
from fractions import Fraction
from functools import lru_cache

import numpy as np

from actcli.formula.derivative import derivatives
from actcli.formula.floats.evaluate import Goal, evaluate
from actcli.formula.floats.formats import Format
from actcli.formula.floats.settle import settle
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.branches import Undefined, smooth_over
from actcli.formula.rigorous.constants import place_at
from actcli.formula.rigorous.intervals import Interval
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.slopes import slope_at
from actcli.formula.tree import Node, const

_MOST_ATTEMPTS = 2000  # intervals for one block, each about a millisecond. The slopes that remain are NaN


def exact_slopes(tree: Node, order: int, x: np.ndarray, chain: np.ndarray, goal: Goal) -> np.ndarray:
    """The slope at each x, where the tree has a value. `chain` holds what the chain rule gives.

    The points are halved until one smooth branch covers them all, or only one is left.
    """
    points, firsts, repeats = np.unique(x, return_index=True, return_inverse=True)
    slopes = np.full(points.size, np.nan)
    waiting = [(0, points.size)]
    for attempts, (start, stop) in enumerate(waiting):
        if attempts == _MOST_ATTEMPTS:
            break
        if smooth := _branch_around(tree, points[start], points[stop - 1]):
            slopes[start:stop] = evaluate(derivatives(smooth, order)[-1:], points[start:stop], (goal,))[0]
        elif stop - start > 1:
            middle = (start + stop) // 2
            waiting += (start, middle), (middle, stop)
        else:
            found = _slope_at(tree, order, float(points[start]), goal.rounding)
            slopes[start] = chain[firsts[start]] if found is None else found
    return slopes[repeats]


def _branch_around(tree: Node, first: float, last: float) -> Node | None:
    lo, hi = math.nextafter(first, -math.inf), math.nextafter(last, math.inf)
    try:
        with working_precision(PRECISIONS[1]):
            return smooth_over(tree, Interval.between(lo, hi))
    except (Undefined, TooHard):
        return None


@lru_cache(maxsize=1024)
def _slope_at(tree: Node, order: int, x: float, rounding: Format | None) -> float | None:
    """None if no derivative was either found or ruled out, as for x*sin(1/x) with its hole filled."""
    point = const(Fraction(x))
    try:
        with working_precision():
            found = slope_at(tree, order, place_at(point), point)
    except (Undefined, TooHard):
        return None
    if isinstance(found, Node):
        return settle(found, x, rounding) + 0.0
    return float(rounding.round(np.array(found))) if rounding else found
