"""Values that a tree takes or approaches. Each is a lower bound on its supremum."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple

from flint import arb, ctx

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import PRECISIONS, ball_at, to_ball, working_precision
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import NOUGHT, WHOLE_LINE, Interval, enclose
from actcli.formula.rigorous.limits import Limit, limit
from actcli.formula.tree import PI, ZERO, Node, X, nodes, substitute
from actcli.proof.budget import Budget
from actcli.proof.periods import beyond_period, is_periodic
from actcli.proof.points import Point, inside, sign_at


@dataclass(frozen=True, kw_only=True)
class Supremum:
    """The result of a search."""

    value: float  # reached or approached, so never above the supremum; -inf if there is no value at all
    where: Point | None  # an infinity, for a limit there
    attained: bool  # False if it is only approached
    proved: bool  # the supremum is `value`, to 13 digits

    @property
    def at(self) -> float:
        return float(self.where) if self.where else math.nan


class How(IntEnum):
    """Of values that cannot be told apart, the later kind says best where the supremum is."""

    SAMPLE = 0
    LIMIT = 1
    LANDMARK = 2  # an end, a breakpoint or a turn


class Reached(NamedTuple):
    values: Interval  # holds the one value
    at: Point
    how: How


def _is_sharp(values: Interval) -> bool:
    return values.bounded and (values.hi - values.lo) * 2**60 <= abs(values.lo)


def plain_number(lo: Point, hi: Point) -> Fraction:
    """A number strictly between two points: 0, or a whole one, if possible."""
    x = inside(lo, hi)
    return next(number for number in (Fraction(0), Fraction(round(x)), x) if lo.hi < number < hi.lo)


def sample(tree: Node, x: Fraction) -> Interval | None:
    """The value at x: quick, and perhaps wide. None unless the tree surely has a value."""
    ball = ball_at(tree, to_ball(x))
    return Interval.around(ball) if ball is not None and ball.is_finite() else None


def value(found: Limit, point: Point) -> Interval | None:
    """A smooth tree at the point, or a limit there, to 60 bits where that can be had."""
    if not isinstance(found, Node):
        return None if math.isnan(found) else Interval(arb(found), arb(found))
    for precision in (ctx.prec, *PRECISIONS[1:3]):
        with working_precision(precision):
            values = enclose(found, point.box if found.varies else WHOLE_LINE)
        if _is_sharp(values):
            break
        if not values.avoids_zero and (sign_at(found, point) if found.varies else constant_sign(found)) == 0:
            return Interval(NOUGHT, NOUGHT)
        if point.finite:
            point.narrow(2 * precision)
    return values


def limits_in_phase(tree: Node, side: int, budget: Budget) -> Iterator[Limit]:
    """Limits of a tree that oscillates towards an infinity.

    Lemma: waves with a common period p are constant along x0 + n*p. So the tree with each of them
    frozen at x0 agrees with the tree along that sequence, and its limit is approached.
    """
    waves = [part for part in nodes(tree) if part.op in ("sin", "cos") and part.varies and is_periodic(part)]
    if not waves or not beyond_period(sum(waves, ZERO)):
        return
    angle = waves[0].args[0]
    if derivative(angle).varies or not constant_sign(derivative(angle)):
        return
    for eighths in range(8):
        budget.spend_on(tree, 100)
        start = (PI * Fraction(eighths, 4) - substitute(angle, {X: ZERO})) / derivative(angle)
        yield limit(substitute(tree, {wave: substitute(wave, {X: start}) for wave in waves}), None, side)
