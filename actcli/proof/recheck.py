"""The second check of a verdict: evaluate the tree as typed at some points, and look for a contradiction.

It shares only ball arithmetic with the prover: no folding, algebra, branch or trend. A contradiction is
certain, since only balls that do not overlap make one. Finding none proves nothing but a witness.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby, pairwise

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


@dataclass(frozen=True, kw_only=True)
class Spot:
    """Bounds on a point. They are equal if it is rational or infinite."""

    lo: End
    hi: End

    @property
    def xs(self) -> list[fmpq | arb]:
        """The point or a ball around it; nothing for an infinity."""
        if isinstance(self.lo, float) or isinstance(self.hi, float):
            return []
        return [rational(self.lo) if self.lo == self.hi else arb(rational(self.lo)).union(rational(self.hi))]


@dataclass(frozen=True, kw_only=True)
class IntervalClaim:
    """About the open interval between two breakpoints. None claims nothing."""

    branch: Node | None
    direction: int | None


@dataclass(frozen=True, kw_only=True)
class BreakpointClaim:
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
    """Raises Contradiction if the values belie the verdict, its witness, a stretch or a jump."""
    groups = [breakpoints[0].at.xs]
    for left, right in pairwise(breakpoints):
        groups += _between(left.at.hi, right.at.lo), right.at.xs
    values = iter(values_at(typed, [x for xs in groups for x in xs]))
    samples = [[(x, next(values)) for x in xs] for xs in groups]
    for i, stretch in enumerate(intervals):
        _stretch(stretch, breakpoints[i], breakpoints[i + 1], *samples[2 * i : 2 * i + 3])
    everywhere = [sample for group in samples for sample in group]
    if check.verdict != "unknown":
        for x, y in everywhere:
            _require(y is not None, "there is no value", x)
    if check.verdict in _STEPS:
        _run(everywhere, _STEPS[check.verdict])
    if check.witness:
        _witness(typed, check.witness, breakpoints[0].at.lo, breakpoints[-1].at.hi)


def _between(lo: End, hi: End) -> list[fmpq]:
    """A few points strictly inside: by either end, and at distances of several magnitudes from 0."""
    a, b = (None if isinstance(end, float) else rational(end) for end in (lo, hi))
    xs = [] if a is None or b is None else [a + (b - a) * share for share in _SHARES]
    if a is None or b is None or b - a > 8:
        origin = a if a is not None and a > 0 else b if b is not None and b < 0 else fmpq(0)
        xs += [origin + offset for offset in _OFFSETS]
    return [x for x, _ in groupby(sorted(xs)) if (a is None or a < x) and (b is None or x < b)]


def _stretch(
    claim: IntervalClaim,
    left: BreakpointClaim,
    right: BreakpointClaim,
    at_left: list[Sample],
    inside: list[Sample],
    at_right: list[Sample],
) -> None:
    if claim.direction is not None:
        steps = {0, claim.direction}
        _run(at_left * (left.out in steps) + inside + at_right * (right.into in steps), steps)
    if claim.branch is None:
        return
    on_branch = values_at(claim.branch, [x for x, _ in at_left + inside + at_right])
    for (x, y), other in zip(inside, on_branch[len(at_left) :]):
        _require(y is not None and other is not None and not sign_of(y - other), "the branch differs", x)
    # A branch is continuous wherever it has a value, so its value at an end is the limit there.
    for seam, sign, side, at, limit in (
        (left, left.out, 1, at_left, on_branch[:1]),
        (right, right.into, -1, at_right, on_branch[-1:]),
    ):
        if at and limit[0] is not None and sign is not None:
            x, y = at[0]
            if type(x) is arb and seam.branch not in (None, claim.branch):  # there, y takes in both sides
                y = values_at(seam.branch, [x])[0]
            _require(y is not None and sign_of(side * (limit[0] - y)) in (None, sign), "the jump differs", x)


def _run(samples: list[Sample], steps: set[int]) -> None:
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
