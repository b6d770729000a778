"""Values of a tree from Arb, at rising precision: the last resort of `evaluate`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

import numpy as np
from flint import arb

from actcli.formula.floats.formats import FLOAT64, MOST_BITS, UNDECIDED, Format
from actcli.formula.floats.sums import to_odd
from actcli.formula.rigorous.balls import (
    PRECISIONS,
    ball_at,
    balls_at,
    sign_of,
    to_ball,
    to_fraction,
    working_precision,
)
from actcli.formula.tree import Node, X, const, fold, substitute

_BATCH = 512
_BELOW_FLOATS = arb(2) ** -1076


def settle(tree: Node, x: float | arb, rounding: Format | None = None) -> float:
    """`settle_each` for one input."""
    return settle_each(tree, [x], rounding)[0]


def settle_each(
    tree: Node, xs: Sequence[float | arb], rounding: Format | None = None, less: list[float] | None = None
) -> list[float]:
    """The tree at each input: NaN outside its domain, and UNDECIDED where no precision is enough.

    Args:
        tree: the function.
        xs: the inputs.
        rounding: the format to round correctly to. Without one, a value is good to float64's precision.
        less: for each input, a number to subtract before rounding.
    """
    found: list[float] = []
    for start in range(0, len(xs), _BATCH):
        batch = slice(start, start + _BATCH)
        found += _settle_batch(tree, xs[batch], rounding, less[batch] if less else None)
    return found


def _settle_batch(
    tree: Node, xs: Sequence[float | arb], rounding: Format | None, less: list[float] | None
) -> list[float]:
    found, waiting = [UNDECIDED] * len(xs), list(range(len(xs)))
    for precision in PRECISIONS:
        with working_precision(precision):
            values = to_floats(_balls(tree, xs, less, waiting), rounding)
        places, waiting = waiting, []
        for place, value in zip(places, values):
            if value is None:
                waiting.append(place)
            else:
                found[place] = value
        if not waiting:
            break
    for place in waiting:
        if isinstance(x := xs[place], float):
            shifted = fold("add", tree, const(-Fraction(less[place]))) if less else tree
            found[place] = _settle_exactly(shifted, x, rounding)
    return found


def _balls(
    tree: Node, xs: Sequence[float | arb], less: list[float] | None, places: list[int]
) -> list[arb | None]:
    balls = balls_at(tree, [arb(xs[place]) for place in places])
    if not less:
        return balls
    return [None if ball is None else ball - less[place] for place, ball in zip(places, balls)]


def to_floats(balls: Sequence[arb | None], rounding: Format | None) -> list[float | None]:
    """The float that each ball stands for: NaN for no ball, and None for one that is too wide to say."""
    found: list[float | None] = [None] * len(balls)
    places: list[int] = []
    ends: list[arb] = []
    for place, ball in enumerate(balls):
        if ball is None:
            found[place] = math.nan
        elif rounding is None and ball.rel_accuracy_bits() > 60 and ball.is_finite():
            found[place] = float(ball)
        elif ball.is_finite():
            places.append(place)
            ends += ball.lower(), ball.upper()
    rounded = _rounded(ends, rounding or FLOAT64)
    for place, low, high in zip(places, rounded[::2], rounded[1::2]):
        if low == high or _overflows_to_nan(balls[place], low, high):
            found[place] = low
    return found


def _overflows_to_nan(ball: arb | None, low: float, high: float) -> bool:
    """In a format that has no infinity."""
    return math.isnan(low) and math.isnan(high) and bool(sign_of(ball))


def _rounded(exacts: Sequence[arb], rounding: Format) -> list[float]:
    values = list(map(float, exacts))
    if rounding is FLOAT64:
        return [  # Arb rounds twice below the normal range
            float(to_fraction(exact)) if abs(value) < 3e-308 and abs(exact) > _BELOW_FLOATS else value
            for exact, value in zip(exacts, values)
        ]
    # Rounding to odd first makes the second rounding the right one.
    sides = [(exact > value) - (exact < value) for exact, value in zip(exacts, values)]
    return rounding.round(to_odd(np.array(values), np.array(sides))).tolist()


def _settle_exactly(tree: Node, x: float, rounding: Format | None) -> float:
    """For what the usual precisions leave open: a tie, a zero, or a step of an enormous size."""
    from actcli.formula.rigorous.algebra import simplify
    from actcli.formula.rigorous.branches import Undefined, branch
    from actcli.formula.rigorous.constants import place_at
    from actcli.formula.rigorous.polynomials import TooHard

    point = const(Fraction(x))
    with working_precision(PRECISIONS[-1]), suppress(TooHard):
        try:
            smooth = branch(tree, place_at(point))
        except Undefined:
            return math.nan
        for form in (smooth, simplify(smooth)):
            constant = substitute(form, {X: point})
            for candidate in (constant, simplify(constant)):
                if (value := _settle_constant(candidate, rounding)) is not None:
                    return value
        if (value := _settle_far_out(smooth, x, rounding)) is not None:
            return value
    with working_precision(MOST_BITS):
        (value,) = to_floats([ball_at(tree, arb(x))], rounding)
    return UNDECIDED if value is None else value


def _settle_constant(constant: Node, rounding: Format | None) -> float | None:
    """Lemma: a narrow enclosure holds at most one midpoint of a format, and the side of it decides."""
    from actcli.formula.rigorous.algebra import simplify
    from actcli.formula.rigorous.intervals import WHOLE_LINE, enclose

    ball = ball_at(constant, arb(0))
    if ball is not None and (value := to_floats([ball], rounding)[0]) is not None:
        return value
    lo, hi, _ = enclose(constant, WHOLE_LINE)
    low, high = _rounded([lo, hi], rounding or FLOAT64)
    if low == high:
        return low
    if not (hi - lo < abs(lo) * 2.0**-100):
        return None
    with working_precision(64):
        midpoint = to_fraction(lo.upper())  # the next number of 64 bits, as every midpoint is
    side = enclose(simplify(constant - midpoint), WHOLE_LINE).sign
    if side is None or not lo <= to_ball(midpoint) <= hi:
        return None
    return _rounded([to_ball(midpoint + side * abs(midpoint) / 2**80)], rounding or FLOAT64)[0]


def _settle_far_out(smooth: Node, x: float, rounding: Format | None) -> float | None:
    """An asymptotic expansion cancels steps that are too large even for Arb, such as exp(exp(1e6))."""
    from actcli.formula.rigorous.asymptotics import LEAST_START, Tail
    from actcli.formula.rigorous.limits import approaching

    size = Fraction(abs(x))
    if size < LEAST_START:
        return None
    tail = Tail(size, 3, size)
    lo, hi, _ = tail.values(tail.expand(approaching(smooth, None, 1 if x > 0 else -1)))
    low, high = _rounded([lo, hi], rounding or FLOAT64)
    return low if low == high else None
