"""Intervals with exact, possibly infinite ends, and the enclosure of a tree over one.

Arb's balls are useless when wide, so only their evaluation at the ends is used.

Lemma, for each operation f: the result holds f(a, b) for all a and b in the arguments where f is defined.
"""

from __future__ import annotations

from fractions import Fraction
from functools import lru_cache, reduce
from typing import NamedTuple

from flint import arb, ctx

from actcli.formula.primitives import PRIMITIVES, Primitive
from actcli.formula.rigorous.balls import to_ball
from actcli.formula.tree import ZERO, Node, X, elementary, interpret, is_integer

INF, MINUS_INF, NOUGHT = arb.pos_inf(), arb.neg_inf(), arb(0)
_FAR = arb(2) ** 60  # Arb gives up on exp far beyond this


def _down(ball: arb) -> arb:
    return ball.lower() if ball.is_finite() else MINUS_INF


def _up(ball: arb) -> arb:
    return ball.upper() if ball.is_finite() else INF


def _product(a: arb, b: arb) -> arb:
    return NOUGHT if a.is_zero() or b.is_zero() else a * b


class Interval(NamedTuple):
    """The real numbers from `lo` to `hi`, which are balls of no radius, or infinite."""

    lo: arb
    hi: arb
    nonzero: bool = False  # 0 is not taken, even if it is an end

    @staticmethod
    def around(ball: arb) -> Interval:
        return Interval(_down(ball), _up(ball))

    @staticmethod
    def between(lo: Fraction | float, hi: Fraction | float, nonzero: bool = False) -> Interval:
        ends = [arb(end) if isinstance(end, float) else to_ball(end) for end in (lo, hi)]
        return Interval(_down(ends[0]), _up(ends[1]), nonzero)

    @property
    def weak_sign(self) -> int | None:
        """1 if never negative, -1 if never positive, 0 if both."""
        if self.lo >= 0:
            return 0 if self.hi.is_zero() else 1
        return -1 if self.hi <= 0 else None

    @property
    def avoids_zero(self) -> bool:
        return self.nonzero or self.lo > 0 or self.hi < 0

    @property
    def sign(self) -> int | None:
        """The sign that all its values have, if they share one."""
        weak = self.weak_sign
        return weak if weak == 0 or self.avoids_zero else None

    @property
    def possible_signs(self) -> list[int]:
        are_possible = (self.lo < 0, not self.avoids_zero, self.hi > 0)
        return [sign for sign, is_possible in zip((-1, 0, 1), are_possible) if is_possible]

    @property
    def bounded(self) -> bool:
        return self.lo.is_finite() and self.hi.is_finite()

    def negated(self) -> Interval:
        return Interval(_down(-self.hi), _up(-self.lo), self.nonzero)

    def plus(self, other: Interval) -> Interval:
        """Lemma: a sum is not 0 if one term is not, and both lie on one side of 0."""
        nonzero = (self.nonzero or other.nonzero) and self.weak_sign is not None
        nonzero = nonzero and self.weak_sign == other.weak_sign
        return Interval(_down(self.lo + other.lo), _up(self.hi + other.hi), nonzero)

    def times(self, other: Interval) -> Interval:
        a, b, c, d = self.lo, self.hi, other.lo, other.hi
        if a >= 0:
            lo, hi = _down(_product(a if c >= 0 else b, c)), _up(_product(b if d >= 0 else a, d))
        elif b <= 0:
            lo, hi = _down(_product(a if d >= 0 else b, d)), _up(_product(b if c >= 0 else a, c))
        elif c >= 0 or d <= 0:
            return other.times(self)
        else:
            lo, hi = min(_down(a * d), _down(b * c)), max(_up(a * c), _up(b * d))
        return Interval(lo, hi, self.avoids_zero and other.avoids_zero)

    def inverse(self) -> Interval:
        """Of the values that are not 0. Lemma: 1/x falls on either side of 0, but not across it."""
        if not self.weak_sign:
            return WHOLE_LINE
        lo = _down(1 / self.hi) if self.hi.is_finite() else NOUGHT
        return Interval(lo, _up(1 / self.lo) if self.lo.is_finite() else NOUGHT, True)

    def magnitude(self) -> Interval:
        mirror = self.negated()
        return Interval(max(self.lo, mirror.lo, NOUGHT), max(self.hi, mirror.hi), self.nonzero)

    def hull(self, other: Interval) -> Interval:
        return Interval(
            min(self.lo, other.lo), max(self.hi, other.hi), self.avoids_zero and other.avoids_zero
        )

    def power(self, exponent: Fraction) -> Interval:
        """Of the values for which it is defined."""
        if exponent <= 0:
            return self.power(-exponent).inverse() if exponent else Interval.around(arb(1))
        odd = exponent.denominator == 1 and exponent.numerator % 2 == 1
        base = self.magnitude() if exponent.denominator == 1 and not odd else self
        power = to_ball(exponent)
        lo = _down(base.lo**power) if base.lo > 0 or odd else NOUGHT
        hi = _up(base.hi**power) if base.hi > 0 or odd else NOUGHT
        return Interval(lo if odd else max(lo, NOUGHT), hi, self.avoids_zero)

    def through(self, name: str) -> Interval:
        """The image under a primitive, of the values in its domain.

        Lemma: a monotonic function lies between its values at the ends. So does a valley or hill of |x|,
        and tan where cos is never 0.
        """
        primitive = PRIMITIVES[name]
        least, greatest = (arb(end) for end in primitive.image)
        if primitive.shape == "wave":
            lo, hi = self._wave(name)
        elif primitive.shape == "poles":
            lo, hi = self._ends(primitive) if self.through("cos").avoids_zero else WHOLE_LINE[:2]
        else:
            lo, hi = (self.magnitude() if primitive.shape in ("valley", "hill") else self)._ends(primitive)
        nonzero = self.avoids_zero if primitive.keeps_sign else primitive.image[0] >= 0
        return Interval(max(lo, least), min(hi, greatest), nonzero)

    def _ends(self, primitive: Primitive) -> tuple[arb, arb]:
        far = INF if primitive.shape == "poles" else _FAR
        left, right = primitive.ball(min(self.lo, far)), primitive.ball(max(self.hi, -far))
        left = left if self.lo.is_finite() else MINUS_INF
        right = right if self.hi.is_finite() else INF
        if primitive.shape in ("falling", "hill"):
            return _down(right), _up(left)
        return (NOUGHT if primitive.keeps_sign and self.lo.is_zero() else _down(left)), _up(right)

    def _wave(self, name: str) -> tuple[arb, arb]:
        """Lemma: a wave lies between its values at the ends, unless a crest or trough lies between those."""
        if not self.hi - self.lo < 7:
            return MINUS_INF, INF
        ends = Interval.around(getattr(self.lo, name)()).hull(Interval.around(getattr(self.hi, name)()))
        turns = [end / (2 * arb.pi()) - (0.25 if name == "sin" else 0) for end in (self.lo, self.hi)]

        def passes(phase: float) -> bool:
            return not _up(turns[1] - phase).floor() < _down(turns[0] - phase)

        return MINUS_INF if passes(0.5) else ends.lo, INF if passes(0) else ends.hi


WHOLE_LINE = Interval(MINUS_INF, INF)


def enclose(tree: Node, x: Interval) -> Interval:
    """Holds the tree's value at every point of `x` where it has one."""
    return interpret((tree,), lambda part, *args: x if part is X else enclose_step(part, *args))[0]


def enclose_step(tree: Node, *args: Interval) -> Interval:
    """One node's enclosure, from those of its arguments."""
    match tree.op:
        case "const" | "pi":
            return _constant(tree, ctx.prec)
        case "add":
            return args[0].plus(args[1])
        case "neg":
            return args[0].negated()
        case "mul":
            return args[0].power(Fraction(2)) if tree.args[0] is tree.args[1] else args[0].times(args[1])
        case "div":
            return args[0].times(args[1].inverse())
        case "pow":
            return _power(tree.args[1], *args)
        case "floor":
            return Interval(_down(args[0].lo.floor()), _up(args[0].hi.floor()))
        case "tie" | "x":
            return args[0]
        case "select":
            return reduce(Interval.hull, live_branches(tree, *args).values())
        case op:
            return args[0].through(elementary(op))


@lru_cache(maxsize=4096)
def _constant(tree: Node, precision: int) -> Interval:
    return Interval.around(arb.pi() if tree.op == "pi" else to_ball(tree.value))


def _power(typed_exponent: Node, base: Interval, exponent: Interval) -> Interval:
    if typed_exponent.op == "const":
        return base.power(typed_exponent.value)
    return base.through("log").times(exponent).through("exp") if base.sign == 1 else WHOLE_LINE


def live_branches(select: Node, a: Interval, b: Interval, *branches: Interval) -> dict[int, Interval]:
    """The branches of a select that may be taken, by argument position, each narrowed by its condition."""
    sides = a.plus(b.negated()).possible_signs
    live = {side + 3: _narrowed(select, side, a, b, branches[side + 1]) for side in sides}
    return live or {3: WHOLE_LINE}


def _narrowed(select: Node, side: int, a: Interval, b: Interval, values: Interval) -> Interval:
    """Lemma: a branch that is itself one of the compared sides is taken only on its side of the other."""
    u, v = select.args[:2]
    branch = select.args[side + 3]
    if branch.op == "tie":
        branch = branch.args[0]
    lo, hi, nonzero = values
    if branch is u or branch is v:
        other, order = (a, -side) if branch is v else (b, side)
        if order >= 0:
            lo = max(lo, other.lo)
        if order <= 0:
            hi = min(hi, other.hi)
    elif v is ZERO and side < 0 and branch is -u:
        lo = max(lo, NOUGHT)
    return Interval(lo, hi, nonzero)


def surely_defined(tree: Node, x: Interval) -> bool:
    """True proves that the tree has a value at every point of `x`.

    Lemma: it has if each step's arguments lie wholly in its domain, but for branches that are never taken.
    """

    def step(part: Node, *args: tuple[Interval, bool]) -> tuple[Interval, bool]:
        values = [value for value, _ in args]
        needed = (0, 1, *live_branches(part, *values)) if part.op == "select" else range(len(args))
        defined = all(args[i][1] for i in needed) and _is_in_domain(part, *values)
        return x if part is X else enclose_step(part, *values), defined

    return interpret((tree,), step)[0][1]


def _is_in_domain(tree: Node, *args: Interval) -> bool:
    match tree.op:
        case "x" | "const" | "pi" | "add" | "neg" | "mul" | "floor" | "select" | "tie":
            return True
        case "div":
            return args[1].avoids_zero
        case "pow" if is_integer(tree.args[1]):
            return tree.args[1].value >= 0 or args[0].avoids_zero
        case "pow":
            return args[0].sign == 1 or (args[0].lo >= 0 and args[1].lo > 0)
        case op:
            domain = PRIMITIVES[elementary(op)].domain
    if domain is None:
        return True
    return set(enclose(domain.guard(X), args[0]).possible_signs) <= set(domain.signs)
