"""One value of a tree, from Arb at rising precision: the last resort of `evaluate`."""

import math
import threading
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx

from actcli.formula.balls import PRECISIONS, ball_at, balls_at, to_fraction
from actcli.formula.formats import FLOAT64, Format
from actcli.formula.tree import Node, X, const, fold, substitute

ARB_LOCK = threading.RLock()  # Arb's precision is one setting for the whole process
_BATCH = 512


def settle(tree: Node, x: float | arb, rounding: Format | None = None) -> float:
    return settle_each(tree, [x], rounding)[0]


def settle_each(
    tree: Node, xs: list[Any], rounding: Format | None = None, less: list[float] | None = None
) -> list[float]:
    """tree(x) - less, to float64's precision or correctly rounded. NaN where none exists or is found."""
    found: list[Any] = [None] * len(xs)
    for start in range(0, len(xs), _BATCH):
        places = list(range(start, min(start + _BATCH, len(xs))))
        with ARB_LOCK:
            for precision in PRECISIONS:
                with ctx.workprec(precision):
                    for i, ball in zip(places, balls_at(tree, [arb(xs[i]) for i in places])):
                        found[i] = (
                            math.nan if ball is None else to_float(ball - less[i] if less else ball, rounding)
                        )
                if not (places := [i for i in places if found[i] is None]):
                    break
            for i in places:
                shifted = fold("add", tree, const(-Fraction(less[i]))) if less else tree
                found[i] = _settle_exactly(shifted, xs[i], rounding) if isinstance(xs[i], float) else math.nan
    return found


def to_float(ball: arb, rounding: Format | None) -> float | None:
    """None if the ball is too wide to say."""
    if not ball.is_finite():
        return None
    if rounding is None and ball.rel_accuracy_bits() > 60:
        return float(ball)
    low, high = (_rounded(end, rounding or FLOAT64) for end in (ball.lower(), ball.upper()))
    return low if low == high or (math.isnan(low) and math.isnan(high)) else None


def _rounded(exact: arb, rounding: Format) -> float:
    value = float(exact)
    if rounding is FLOAT64:
        if 0 < abs(value) < 3e-308 or (value == 0 and abs(exact) > arb(2) ** -1076):
            return float(to_fraction(exact))  # Arb rounds twice below the normal range
        return value
    if exact != value and np.float64(value).view(np.int64) % 2 == 0:
        # Rounding to odd first makes the second rounding the right one.
        value = math.nextafter(value, math.inf if exact > value else -math.inf)
    return float(rounding.round(np.array(value)))


def _settle_exactly(tree: Node, x: float, rounding: Format | None) -> float:
    """For what no precision decides: a tie, a zero, or a step beyond even Arb's range."""
    from actcli.formula.algebra import simplify
    from actcli.formula.branches import Undefined, branch
    from actcli.formula.constants import place_at
    from actcli.formula.intervals import WHOLE_LINE, enclose
    from actcli.formula.polynomials import TooHard

    point = const(Fraction(x))
    try:
        smooth = branch(tree, place_at(point))
    except (Undefined, TooHard):
        return math.nan
    with ctx.workprec(PRECISIONS[-1]):
        for form in (smooth, simplify(smooth)):
            constant = substitute(form, {X: point})
            for candidate in (constant, simplify(constant)):
                ball = ball_at(candidate, arb(0))
                if ball is not None and (value := to_float(ball, rounding)) is not None:
                    return value
                low, high = (_rounded(end, rounding or FLOAT64) for end in enclose(candidate, WHOLE_LINE)[:2])
                if low == high:
                    return low
    return math.nan
