"""Real numbers known exactly: an infinity, a constant tree, or the one zero of a tree in an interval."""

from __future__ import annotations

import math
import sys
from fractions import Fraction

from flint import arb

from actcli.data import End
from actcli.formula.rigorous.algebra import Algebra, attempt
from actcli.formula.rigorous.balls import (
    PRECISIONS,
    ball_at,
    sign_of,
    to_ball,
    to_fraction,
    working_precision,
)
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import PI, ZERO, Node, X, build, const, interpret, substitute

_WIDTHS = (64, 256, 1024)  # in bits: how far an enclosure is narrowed before giving up
_LARGEST = sys.float_info.max
_NEARLY_PI = Fraction("3.14159265358979323846264338327950288")  # only to guess with


class Point:
    """A number that can be compared with others, and found to as many digits as are needed.

    Make one with `at`, `of` or `root`.

    Args:
        lo: a lower bound, which `narrow` raises. It is a float only if it is infinite.
        hi: an upper bound, likewise.
        exact: the number as a constant tree, if it has a closed form.
        zero_of: otherwise, a tree whose only zero in [lo, hi] it is.
    """

    def __init__(self, lo: End, hi: End, exact: Node | None = None, zero_of: Node | None = None) -> None:
        self.lo, self.hi, self.exact, self.zero_of = lo, hi, exact, zero_of
        self.isolation = (lo, hi)  # `zero_of` is strictly monotonic here, and changes sign
        self.zeros: list[Node] = []  # other trees that are known to be 0 here

    @staticmethod
    def at(value: End) -> Point:
        """A rational number or an infinity."""
        return Point(value, value, None if isinstance(value, float) else const(value))

    @staticmethod
    def of(constant: Node) -> Point:
        """The value of a tree without x. Raises TooHard if it cannot be bounded."""
        constant = ZERO if constant_sign(constant) == 0 else constant
        if constant.op == "const":
            return Point.at(constant.value)
        point = Point(-math.inf, math.inf, exact=constant)
        point.narrow(100)
        if point.lo == -math.inf:
            raise TooHard
        return point

    @staticmethod
    def root(tree: Node, lo: Fraction, hi: Fraction) -> Point:
        """The zero of a tree that is strictly monotonic on [lo, hi], and changes sign there.

        If a simple fraction, or such a multiple of pi, is shown to be a zero, it is this one.
        """
        point = Point(lo, hi, zero_of=tree)
        point.narrow(64)
        simple = simplest(*point.ends)
        if simple.denominator < 10**9 and sign_at(tree, Point.at(simple)) == 0:
            return Point.at(simple)
        turns = simplest(*(end / _NEARLY_PI for end in point.ends))
        if turns.denominator < 100 and abs(turns) < 10**6:
            angle = Point.of(PI * turns)
            if lo <= angle.lo and angle.hi <= hi and sign_at(tree, angle) == 0:
                return angle
        return point

    @property
    def finite(self) -> bool:
        return not isinstance(self.lo, float)

    @property
    def ends(self) -> tuple[Fraction, Fraction]:
        """`lo` and `hi` of a finite point."""
        assert not isinstance(self.lo, float) and not isinstance(self.hi, float)
        return self.lo, self.hi

    @property
    def box(self) -> Interval:
        """An interval that holds the point."""
        return Interval.between(self.lo, self.hi)

    def __float__(self) -> float:
        middle = (self.lo + self.hi) / 2
        if -_LARGEST < middle < _LARGEST:
            return float(middle)
        return math.inf if middle > 0 else -math.inf

    def _is_within(self, bits: int) -> bool:
        return self.lo == self.hi or (self.finite and (self.hi - self.lo) * 2**bits <= abs(self.ends[0]))

    def narrow(self, bits: int) -> None:
        """Towards a relative width of 2**-bits, as far as is possible."""
        for precision in PRECISIONS:
            if precision > bits and not self._is_within(bits):
                with working_precision(precision):
                    if self.exact:
                        self._narrow_constant(self.exact)
                    else:
                        self._narrow_root(bits)

    def _narrow_constant(self, constant: Node) -> None:
        ball = ball_at(constant, arb(0))
        if ball is not None and arb(2) ** -20_000 < abs(ball) < arb(2) ** 20_000:
            self.lo, self.hi = to_fraction(ball.lower()), to_fraction(ball.upper())

    def _narrow_root(self, bits: int) -> None:
        """Guess by the secant which of n equal parts holds the zero, squaring n while guesses succeed."""
        low, high, parts = self._value(self.ends[0]), self._value(self.ends[1]), 4
        for _ in range(60 + bits // 8):
            if self._is_within(bits) or not (sign_of(low) and sign_of(high)):
                return
            share = (low / (low - high) * parts).mid() if parts > 4 else arb(1.5)
            start, end = self.ends
            step = (end - start) / parts
            guess = start + (to_fraction(share.floor()) if share > 1 else 0) * step
            low, high = self._cut(guess - step / 4, low, high)
            low, high = self._cut(guess + step * 5 / 4, low, high)
            hit = self.hi - self.lo <= 2 * step
            parts = min(parts * parts, 2 ** (bits // 2)) if hit else max(math.isqrt(parts), 4)

    def _cut(self, x: Fraction, low: arb, high: arb) -> tuple[arb, arb]:
        """Move to x the bound on whose side of the zero it lies. Takes and gives the values at the bounds."""
        if not (self.lo < x < self.hi and sign_of(value := self._value(x))):
            return low, high
        if sign_of(value) == sign_of(low):
            self.lo = x
            return value, high
        self.hi = x
        return low, value

    def _value(self, x: Fraction) -> arb:
        assert self.zero_of
        return ball_at(self.zero_of, to_ball(x))


def simplest(lo: Fraction, hi: Fraction) -> Fraction:
    """The fraction with the least denominator in [lo, hi]: where their continued fractions part."""
    if hi < 0:
        return -simplest(-hi, -lo)
    shared = []
    while math.ceil(lo) > hi:
        shared.append(whole := math.floor(lo))
        lo, hi = 1 / (hi - whole), 1 / (lo - whole)
    found = Fraction(max(math.ceil(lo), 0))
    for whole in reversed(shared):
        found = whole + 1 / found
    return found


def sign_at(tree: Node, point: Point) -> int | None:
    """The sign of a smooth tree at a point where it has a value. None if it cannot be found."""
    if any(_is_zero_given(tree, zero) for zero in point.zeros):
        return 0
    if point.exact:
        quick = sign_of(ball_at(tree, to_ball(point.ends[0]))) if point.lo == point.hi else None
        return constant_sign(substitute(tree, {X: point.exact})) if quick is None else quick
    for bits in _WIDTHS:
        point.narrow(bits)
        with working_precision(bits + 64):
            sign = enclose(tree, point.box).sign
            if sign is None and bits == _WIDTHS[0] and _vanishes(tree, point):
                return 0
        if sign is not None:
            return sign
    return None


def _is_zero_given(tree: Node, zero: Node) -> bool:
    """Lemma: where `zero`, which is a - b, is 0, so is a tree that cancels when b is put for a."""
    a, b = (zero.args[0], -zero.args[1]) if zero.op == "add" else (zero, ZERO)
    a, b = (a, b) if a.varies else (-b, -a)
    changes = {zero: ZERO, a: b, b: b}
    rebuilt = interpret(
        (tree,), lambda old, *args: changes.get(old) or (build(old.op, *args) if args else old)
    )
    return rebuilt[0] is ZERO


def _vanishes(tree: Node, point: Point) -> bool:
    """Lemma: if just one factor of `zero_of` can be 0 near the point, it is 0 there, as are its multiples."""

    def task(algebra: Algebra) -> bool:
        assert point.zero_of
        factors = (factor for factor, _ in algebra.ratio(point.zero_of).top.factor()[1])
        zeros = [
            factor
            for factor in factors
            if not enclose(algebra.polynomial_tree(factor), point.box).avoids_zero
        ]
        if len(zeros) != 1:
            return False
        algebra.assume_zero(zeros[0])
        return algebra.ratio(tree).is_zero

    return tree is point.zero_of or bool(attempt(task))


def compare(p: Point, q: Point) -> int:
    """The sign of p - q. Raises TooHard if they can be neither told apart nor shown equal."""
    for bits in (*_WIDTHS, _WIDTHS[-1]):
        if p.hi < q.lo or q.hi < p.lo:
            return 1 if q.hi < p.lo else -1
        if p is q or p.lo == p.hi == q.lo == q.hi or _coincide(p, q) or _coincide(q, p):
            return 0
        p.narrow(bits)
        q.narrow(bits)
    raise TooHard


def _coincide(p: Point, q: Point) -> bool:
    """Lemma: q is the only zero of its tree in its isolating interval, so a p there that is a zero is q."""
    if q.zero_of:
        return q.isolation[0] <= p.lo and p.hi <= q.isolation[1] and sign_at(q.zero_of, p) == 0
    return bool(p.exact and q.exact and constant_sign(p.exact - q.exact) == 0)


def inside(lo: Point, hi: Point, share: Fraction = Fraction(3, 7)) -> Fraction:
    """A rational number strictly between two points, and near the origin if they are far apart."""
    compare(lo, hi)  # separates their enclosures
    start = Fraction(max(lo.hi, min(hi.lo, 1) - 2))
    return start + (Fraction(min(hi.lo, start + 2)) - start) * share


def span(lo: Point, hi: Point) -> Interval:
    """An interval that holds every number strictly between two points."""
    return Interval.between(lo.lo, hi.hi, nonzero=lo.lo >= 0 or hi.hi <= 0)
