"""The second check of a verdict: evaluate the tree as typed at some points, and look for a contradiction.

It shares only ball arithmetic with the prover: no folding, algebra, branch or trend. A contradiction is
certain, since only balls that do not overlap make one. Finding none proves nothing but a witness.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain, pairwise
from typing import NamedTuple

from flint import arb, fmpq

from actcli.data import End
from actcli.formula.rigorous.balls import PRECISIONS, sign_of, working_precision
from actcli.formula.rigorous.pointwise import rational, values_at
from actcli.formula.tree import Node
from actcli.results.checks import Check, Verdict, Witness

Sample = tuple[fmpq | arb, arb | None]  # x, and the value there
_SHARES = (fmpq(1, 101), fmpq(3, 7), fmpq(100, 101))
_DISTANCES = (fmpq(1, 101), fmpq(5, 7), fmpq(17, 7), fmpq(200, 7), fmpq(10**5, 7))
_OFFSETS = sorted(side * distance for side in (-1, 1) for distance in _DISTANCES)
_STEPS: dict[Verdict, set[int]] = {  # the signs that f(b) - f(a) may have, where a < b
    "increasing": {1},
    "non-decreasing": {0, 1},
    "constant": {0},
    "non-increasing": {-1, 0},
    "decreasing": {-1},
}


class Contradiction(Exception):
    """The prover has a fault."""


class Spot(NamedTuple):
    """Bounds on a point. They are equal if it is rational or infinite."""

    lo: End
    hi: End

    @property
    def xs(self) -> list[fmpq | arb]:
        """The point or a ball around it; nothing for an infinity."""
        if isinstance(self.lo, float) or isinstance(self.hi, float):
            return []
        return [rational(self.lo) if self.lo == self.hi else arb(rational(self.lo)).union(rational(self.hi))]


class IntervalClaim(NamedTuple):
    """About the open interval between two breakpoints. None claims nothing."""

    branch: Node | None
    direction: int | None


class BreakpointClaim(NamedTuple):
    """About the jumps at a point p. None claims nothing."""

    at: Spot
    branch: Node | None
    into: int | None  # the sign of f(p) - f(p-)
    out: int | None  # the sign of f(p+) - f(p)


def hole(typed: Node, lo: Spot, hi: Spot) -> None:
    """The claim is that there is no value at a point, or anywhere between two."""
    xs = lo.xs if lo == hi else _between(lo.hi, hi.lo)
    for x, y in zip(xs, values_at(typed, xs)):
        _require(y is None or not y.is_finite(), "there is a value", x)


def claims(
    typed: Node, check: Check, intervals: Sequence[IntervalClaim], breakpoints: Sequence[BreakpointClaim]
) -> None:
    """Raises Contradiction if the values belie the verdict, its witness, an interval or a jump.

    Args:
        typed: the function as typed.
        check: the verdict.
        intervals: what is claimed between the breakpoints, from left to right.
        breakpoints: what is claimed at each, the two ends included.
    """
    groups = _samples(typed, breakpoints)
    for i, interval in enumerate(intervals):
        at_left, inside, at_right = groups[2 * i : 2 * i + 3]
        left, right = breakpoints[i : i + 2]
        if interval.direction is not None:
            _direction(interval.direction, (left.out, at_left), inside, (right.into, at_right))
        if interval.branch is not None:
            _branch(interval.branch, (left, at_left), inside, (right, at_right))
    everywhere = list(chain.from_iterable(groups))
    if check.verdict != "unknown":
        for x, y in everywhere:
            _require(y is not None, "there is no value", x)
    if check.verdict in _STEPS:
        _run(everywhere, _STEPS[check.verdict])
    if check.witness:
        _witness(typed, check.witness, breakpoints[0].at.lo, breakpoints[-1].at.hi)


def _samples(typed: Node, breakpoints: Sequence[BreakpointClaim]) -> list[list[Sample]]:
    """A group at each breakpoint and one inside each interval, in turn from left to right."""
    groups = [breakpoints[0].at.xs]
    for left, right in pairwise(breakpoints):
        groups += _between(left.at.hi, right.at.lo), right.at.xs
    values = iter(values_at(typed, list(chain.from_iterable(groups))))
    return [[(x, next(values)) for x in xs] for xs in groups]


def _between(lo: End, hi: End) -> list[fmpq]:
    """A few points strictly inside: by either end, and at distances of several magnitudes from 0."""
    a, b = (None if isinstance(end, float) else rational(end) for end in (lo, hi))
    if a is None or b is None:
        return _spread(lo, hi)
    xs = [a + (b - a) * share for share in _SHARES] if a < b else []
    return sorted({*xs, *_spread(lo, hi)}) if b - a > 8 else xs


def _spread(lo: End, hi: End) -> list[fmpq]:
    """The points of (lo, hi) at the set distances from its point nearest to 0."""
    origin = rational(Fraction(min(max(0, lo), hi)))
    xs = [origin + offset for offset in _OFFSETS]
    if not isinstance(lo, float):
        start = rational(lo)
        xs = [x for x in xs if start < x]
    if not isinstance(hi, float):
        stop = rational(hi)
        xs = [x for x in xs if x < stop]
    return xs


def _direction(
    direction: int,
    left: tuple[int | None, list[Sample]],
    inside: list[Sample],
    right: tuple[int | None, list[Sample]],
) -> None:
    """Each end comes with the direction of its jump, and counts unless that may run the other way."""
    steps = {0, direction}
    before, after = (samples if jump in steps else [] for jump, samples in (left, right))
    _run(before + inside + after, steps)


def _branch(
    branch: Node,
    left: tuple[BreakpointClaim, list[Sample]],
    inside: list[Sample],
    right: tuple[BreakpointClaim, list[Sample]],
) -> None:
    """The branch must agree with the function inside its interval, and jump as claimed at the ends.

    Lemma: a branch is continuous wherever it has a value, so its value at an end is the limit there.
    """
    (start, at_start), (end, at_end) = left, right
    on_branch = values_at(branch, [x for x, _ in at_start + inside + at_end])
    for (x, y), other in zip(inside, on_branch[len(at_start) :]):
        _require(y is not None and other is not None and not sign_of(y - other), "the branch differs", x)
    if at_start:
        _jump(start, at_start[0], branch, on_branch[0], side=1)
    if at_end:
        _jump(end, at_end[0], branch, on_branch[-1], side=-1)


def _jump(claim: BreakpointClaim, sample: Sample, beside: Node, limit: arb | None, side: int) -> None:
    """`beside` is the branch to the right (1) or left (-1) of the breakpoint, and `limit` its value there."""
    sign, (x, y) = claim.out if side > 0 else claim.into, sample
    if limit is None or sign is None:
        return
    if type(x) is arb and claim.branch is not None and claim.branch is not beside:
        y = values_at(claim.branch, [x])[0]  # on a ball, the function itself takes in both sides
    _require(y is not None and sign_of(side * (limit - y)) in (None, sign), "the jump differs", x)


def _run(samples: list[Sample], steps: set[int]) -> None:
    """Each difference between neighbouring samples must have one of these signs."""
    for (_, a), (x, b) in pairwise(samples):
        _require(a is not None and b is not None, "there is no value", x)
        step = None if a is None or b is None else sign_of(b - a)
        _require(step is None or step in steps, "the values run another way", x)


def _witness(typed: Node, witness: Witness, lo: End, hi: End) -> None:
    """This alone is proved afresh: the balls must show the peak or dip, and the digits that were written."""
    a, b, c = map(Fraction, witness.x)
    xs = [rational(x) for x in (a, b, c)]
    _require(lo <= a < b < c <= hi, "the witness is out of place", xs[1])
    peak = 1 if witness.y[1] > witness.y[0] else -1
    for precision in PRECISIONS:
        with working_precision(precision + 256):
            ys = [arb("nan") if y is None else y for y in values_at(typed, xs)]
            if sign_of(ys[1] - ys[0]) == sign_of(ys[1] - ys[2]) == peak:
                for x, y, written in zip(xs, ys, witness.y):
                    miss = abs(y - arb(str(written))) - 1e-15 * abs(y)
                    _require(not miss > (0 if written else arb("1e-400")), "the witness has a wrong value", x)
                return
    _require(False, "the witness shows no turn", xs[1])


def _require(holds: bool, otherwise: str, x: fmpq | arb) -> None:
    if not holds:
        raise Contradiction(f"{otherwise} at x = {arb(x).str(12, radius=False)}")
