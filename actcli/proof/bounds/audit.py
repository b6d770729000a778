"""Check a bound a second way, on the tree as it was given: no branches, algebra or expansions."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
from flint import arb

from actcli.data import End
from actcli.formula.floats.arrays import estimate
from actcli.formula.rigorous.balls import PRECISIONS, ball_at, to_ball, working_precision
from actcli.formula.tree import Node
from actcli.proof.bounds.values import Supremum
from actcli.proof.points import Point

_SAMPLES = 4001
_LEEWAY = 1e-11


def audited(
    bound: Supremum, tree: Node, lo: End, hi: End, of_size: bool = False, at_place: Node | None = None
) -> Supremum:
    """The bound, no longer proved if its value is not reached or if a sample exceeds it.

    Args:
        bound: what a search found.
        tree: what it searched.
        lo: the left end of the interval.
        hi: its right end.
        of_size: whether the bound is on the absolute value.
        at_place: what gives the value at `bound.where`, if that is a breakpoint where `tree` does not.
    """
    if bound.where and _is_missed(bound, bound.where, at_place or tree, of_size):
        bound = Supremum(value=-math.inf, where=None, attained=False, proved=False)
    if not len(x := _samples(lo, hi)):
        return bound
    least = _least_heights(tree, x, of_size)
    if least.max() <= bound.value or math.isclose(least.max(), bound.value, rel_tol=_LEEWAY):
        return bound
    place = float(x[least.argmax()])
    found = _height(tree, arb(place), of_size)
    if found is None:
        return replace(bound, proved=False)
    return Supremum(value=float(found), where=Point.at(Fraction(place)), attained=True, proved=False)


def _samples(lo: End, hi: End) -> np.ndarray:
    """Strictly inside: evenly near 0 and over the whole, and at every scale."""
    start, stop = (float(min(max(end, -1e300), 1e300)) for end in (lo, hi))
    scales = np.geomspace(1e-30, 1e29, _SAMPLES // 4)
    shares = (np.arange(_SAMPLES) + 1 / np.pi) / _SAMPLES  # off the round numbers, where kinks are
    even = [a + (b - a) * shares for a, b in ((start, stop), (-16, 16))]
    x = np.concatenate([*even, scales, -scales])
    return x[(start < x) & (x < stop)]


def _least_heights(tree: Node, x: np.ndarray, of_size: bool) -> np.ndarray:
    """Lower bounds that hold a little way round each x, so that none rests on a breakpoint alone."""
    with np.errstate(all="ignore"):
        guess = estimate((tree,), x, abs(x) * 2.0**-54)[0]
        heights = np.broadcast_to(abs(guess.value) if of_size else guess.value, x.shape)
        least = heights - guess.error()
    return np.where(np.isfinite(least), least, -np.inf)


def _height(tree: Node, x: arb, of_size: bool) -> arb | None:
    with working_precision(PRECISIONS[2]):
        ball = ball_at(tree, x)
        if ball is None or not ball.is_finite():
            return None
        return abs(ball) if of_size else ball


def _is_missed(bound: Supremum, where: Point, tree: Node, of_size: bool) -> bool:
    """True only on evidence: a ball at the place misses the value, or those on the way to a limit all do."""

    def miss(x: arb) -> arb | None:
        height = _height(tree, x, of_size)
        return None if height is None else abs(height - bound.value)

    def stays_away(side: int) -> bool:
        far, near = (miss(centre + side * (abs(centre) + 1) / 2**bits) for bits in (30, 60))
        return far is not None and near is not None and near > allowed and near > 0.9 * far

    if not math.isfinite(bound.value) or not where.finite:
        return False
    with working_precision(PRECISIONS[2]):
        centre = arb.union(*map(to_ball, where.ends))
        allowed = abs(bound.value) * _LEEWAY + math.ulp(0)
        if not bound.attained:
            return stays_away(-1) and stays_away(1)
        found = miss(centre)
        return found is not None and bool(found > allowed)
