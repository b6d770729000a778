"""Expansions of a tree for large x, with a remainder that is rigorous for all x past a given start.

They give signs in the tails, limits, and (after x becomes p + 1/x) the behaviour beside a point.
"""

from __future__ import annotations

import math
from contextlib import suppress
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from flint import arb

from actcli.formula.derivative import derivatives
from actcli.formula.primitives import HALF, PRIMITIVES, sqrt
from actcli.formula.rigorous import scales
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.balls import to_fraction
from actcli.formula.rigorous.intervals import NOUGHT, WHOLE_LINE, Interval, enclose, enclose_step
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.scales import (
    BOUNDED,
    LINEAR,
    LOG,
    LOG_LOG,
    Scale,
    Terms,
    coefficient_sign,
    compare,
)
from actcli.formula.tree import (
    MINUS_ONE,
    ONE,
    PI,
    ZERO,
    Elementary,
    Node,
    X,
    const,
    elementary,
    interpret,
    node,
    schedule,
    substitute,
)

Bound = tuple[Scale, Interval]  # the scale times something in the interval
LEAST_START = 3  # of a tail, so that log(log(x)) is positive
MOST_STEPS = 200_000
_HIGHEST = 12  # of a scale: comparing two takes a recursion as deep
_UNIT_INTERVAL = Interval(NOUGHT, arb(1))


class Series(NamedTuple):
    """A sum of exact terms, largest first, and a bound on the rest.

    x + 1 + sin(x)/x has the terms x and 1, and its rest is 1/x times something in [-1, 1].
    """

    terms: Terms = ()
    rest: Bound | None = None  # on a smaller scale than every term

    @property
    def scale(self) -> Scale:
        return self.terms[0][0] if self.terms else self.rest[0] if self.rest else BOUNDED


def _constant(value: Node) -> Series:
    return Series(scales.collect([(BOUNDED, value)]))


class Tail:
    """Arithmetic on series for 3 <= start <= x <= end, keeping `length` exact terms.

    Lemma: at each such x where a tree has a value, that is its series' terms plus something in its rest.
    """

    def __init__(
        self, start: Fraction, length: int, end: Fraction | float = math.inf, allowance: int = MOST_STEPS
    ) -> None:
        assert start >= LEAST_START
        self.length, self.allowance = length, allowance
        self.x = Interval.between(start, end)
        self.size = cache(self._size)
        self.enclosed = cache(lambda coefficient: enclose(coefficient, WHOLE_LINE))
        self.steps = 0  # the work done, in a budget's steps. Past the allowance, all is TooHard

    def _spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.allowance:
            raise TooHard

    def expand(self, tree: Node, x: Series | None = None) -> Series:
        """The series of a tree, or of the tree at another series `x`. Raises TooHard if none is found."""
        variable = x or Series(((LINEAR, ONE),))
        return interpret((tree,), lambda part, *args: variable if part is X else self._step(part, *args))[0]

    def bound(self, series: Series) -> Bound:
        """The whole series as one remainder."""
        return self._merged([(scale, self.enclosed(c)) for scale, c in series.terms], series.rest)

    def values(self, series: Series) -> Interval:
        """Holds the series for every x from the start to the end."""
        scale, factor = self.bound(series)
        return factor.times(self.size(scale))

    def _size(self, scale: Scale) -> Interval:
        if scale == LOG_LOG:
            return self.x.through("log").through("log")
        return self.values(Series(scale)).through("exp") if scale else Interval.around(arb(1))

    def _ratio(self, small: Scale, large: Scale) -> Interval:
        """Holds small/large. Lemma: log(t)/t is at most 1/e, and falls from t = e on."""
        if small != LOG_LOG or large == LOG_LOG:
            return self.size(BOUNDED if small == large else scales.over(small, large))
        turn = max(self.x.lo.log().lower(), arb(1).exp().lower())
        return Interval(NOUGHT, (turn.log() / turn * 1.001).upper()).times(self._ratio(LOG, large))

    def _merged(self, bounds: list[Bound], *more: Bound | None) -> Bound:
        """Lemma: a sum is its largest scale, times the sum of each factor times its scale's ratio to that."""
        bounds = bounds + [bound for bound in more if bound]
        if not bounds:
            return BOUNDED, Interval(NOUGHT, NOUGHT)
        (top, total), *others = sorted(bounds, key=scales.largest_first)
        for scale, factor in others:
            total = total.plus(factor if compare(scale, top) == 0 else factor.times(self._ratio(scale, top)))
        return top, total

    def _series(self, terms: list[tuple[Scale, Node]], rests: list[Bound | None]) -> Series:
        self._spend(sum(len(schedule((c,))) for _, c in terms if c.args) // 2)
        ordered = scales.collect(terms)
        rest = self._merged([], *rests) if any(rests) else None
        kept = tuple(term for term in ordered[: self.length] if not rest or compare(term[0], rest[0]) > 0)
        if len(kept) < len(ordered):
            rest = self.bound(Series(ordered[len(kept) :], rest))
        return Series(kept, rest)

    def add(self, a: Series, b: Series) -> Series:
        return self._series([*a.terms, *b.terms], [a.rest, b.rest])

    def multiply(self, a: Series, b: Series) -> Series:
        """Lemma: with terms s, t and rests p, q, the product is s*t + p*(t + q) + q*s."""
        self._spend(8 * (len(a.terms) + 1) * (len(b.terms) + 1))
        rests: list[Bound | None] = []
        for rest, other in ((a.rest, b), (b.rest, Series(a.terms))):
            if rest and other != Series():
                scale, factor = self.bound(other)
                rests.append((scales.times(rest[0], scale), rest[1].times(factor)))
        return self._series([(scales.times(s, t), c * d) for s, c in a.terms for t, d in b.terms], rests)

    def _step(self, tree: Node, *args: Series) -> Series:
        self._spend(4 if tree.varies else len(schedule((tree,))))
        if not tree.varies:
            return _constant(tree)
        a = args[0]
        match tree.op:
            case "add":
                return self.add(a, args[1])
            case "neg":
                return self.multiply(a, _constant(MINUS_ONE))
            case "mul":
                return self.multiply(a, args[1])
            case "div":
                return self.multiply(a, self._power(args[1], MINUS_ONE))
            case "pow" if tree.args[1].op == "const":
                return self._power(a, tree.args[1])
            case "floor":
                return self.add(a, Series((), (BOUNDED, _UNIT_INTERVAL.negated())))
            case "pow" | "select" | "tie" | "x" | "const" | "pi":
                pass
            case op:
                with suppress(TooHard):
                    return self._primitive(elementary(op), a)
        return _bounded(enclose_step(tree, *map(self.values, args)))

    def _split(self, a: Series) -> tuple[Terms, Node, Series]:
        """Into the unbounded terms, the constant, and the part that vanishes."""
        if a.rest and compare(a.rest[0], BOUNDED) >= 0:
            raise TooHard
        large, level, small = (
            tuple(t for t in a.terms if compare(t[0], BOUNDED) == side) for side in (1, 0, -1)
        )
        return large, level[0][1] if level else ZERO, Series(small, a.rest)

    def _taylor(self, function: Node, centre: Node, small: Series) -> Series:
        """Lemma (Lagrange): function(centre + small) is a Taylor sum, whose last coefficient is taken
        somewhere from the centre to centre + small. That must be bounded, so no pole lies between."""
        *trees, last = derivatives(function, self.length if small != Series() else 1)
        self._spend(4 * len(schedule((last,))) + 4 * len(trees) * len(schedule((centre,))))
        reach = self.enclosed(centre).plus(self.values(small).hull(Interval(NOUGHT, NOUGHT)))
        highest = enclose(last / math.factorial(len(trees)), reach)
        total = _bounded(highest)
        for order in reversed(range(len(trees))):
            coefficient = simplify(substitute(trees[order], {X: centre})) / math.factorial(order)
            total = self.add(self.multiply(total, small), _constant(coefficient))
        return total

    def _factored(self, a: Series) -> tuple[Scale, Node, Series]:
        """(s, c, d) such that a = c*s*(1 + d)."""
        (scale, coefficient), *others = a.terms
        inverse = Series(((scales.power(scale, MINUS_ONE), 1 / coefficient),))
        return scale, coefficient, self.multiply(Series(tuple(others), a.rest), inverse)

    def _power(self, a: Series, exponent: Node) -> Series:
        """Lemma: (c*s*(1 + d))**k is c**k * s**k * (1 + d)**k, if k is whole or c is positive."""
        if exponent.value in (2, 3, 4):
            return self.multiply(a, a if exponent.value == 2 else self._power(a, exponent - 1))
        if not a.terms:
            scale, factor = self.bound(a)
            return Series((), (scales.power(scale, exponent), factor.power(exponent.value)))
        scale, coefficient, small = self._factored(a)
        if exponent.value.denominator > 1 and coefficient_sign(coefficient) < 0:
            raise TooHard
        lead = Series(((scales.power(scale, exponent), coefficient**exponent),))
        return self.multiply(lead, self._taylor(X**exponent, ONE, small))

    def _primitive(self, name: Elementary, a: Series) -> Series:
        """By Taylor's theorem if the argument is bounded and inside the domain, else by definition."""
        if name == "exp":
            return self._exp(a)
        if name == "log":
            return self._log(a)
        primitive = PRIMITIVES[name]
        growth = compare(a.scale, BOUNDED)
        if growth <= 0 and (not primitive.domain or (growth < 0 and primitive.start != 0)):
            return self._taylor(node(name, X), *self._split(a)[1:])
        if primitive.definition:
            return self.expand(primitive.definition(X), a)
        return self._at_large_argument(name, a)

    def _at_large_argument(self, name: Elementary, a: Series) -> Series:
        """Lemma: atan(u) is pi/2 - atan(1/u) where u > 0, and -pi/2 - atan(1/u) where u < 0."""
        side = self.bound(a)[1].sign
        if name == "atan" and side:
            return self.expand(side * PI / 2 - node("atan", 1 / X), a)
        if name == "erfc" and side:
            return self._erfc(a, side)
        raise TooHard

    def _erfc(self, a: Series, side: int) -> Series:
        """Lemma: for u > 0, erfc(u) is exp(-u**2)/(u*sqrt(pi)) times 1 - 1/(2*u**2) + t/u**4, with t in
        [0, 3/4]. For u < 0 it is 2 more than that same expression."""
        unknown = self.multiply(_bounded(Interval(NOUGHT, arb(0.75))), self._power(a, const(-4)))
        correction = self.add(self.expand(1 - HALF * X**-2, a), unknown)
        tail = self.multiply(self.expand(node("exp", -(X**2)) / X / sqrt(PI), a), correction)
        return self.add(tail, _constant(const(1 - side)))

    def _exp(self, a: Series) -> Series:
        """Lemma: exp(large + c + small) is a scale times exp(c + small). If the rest is unbounded, all
        that can be said is that a <= h*s with h < 0 puts exp(a) in (0, exp(h*s)]."""
        if scales.height(a.scale) > _HIGHEST:
            raise TooHard
        if a.rest and compare(a.rest[0], BOUNDED) > 0:
            scale, factor = self.bound(a)
            if not -1e9 < factor.hi < -1e-9:
                raise TooHard
            return Series(
                (), (((scale, const(to_fraction(factor.hi))),), _UNIT_INTERVAL._replace(nonzero=True))
            )
        if a.rest and compare(a.rest[0], BOUNDED) == 0:
            return Series((), (a.terms, a.rest[1].through("exp")))
        large, centre, small = self._split(a)
        return self.multiply(Series(((large, ONE),)), self._taylor(node("exp", X), centre, small))

    def _log(self, a: Series) -> Series:
        """Lemma: log(c*s*(1 + d)) is log(c) + log(s) + log1p(d) if c > 0; 0 < log(log(x)) < sqrt(log(x))."""
        if a.terms:
            scale, coefficient, small = self._factored(a)
            if coefficient_sign(coefficient) < 0:
                raise TooHard
            level = _constant(simplify(node("log", coefficient)))
            result = self.add(level, self._taylor(node("log1p", X), ZERO, small))
        else:
            scale, result = a.scale, _bounded(self.bound(a)[1].through("log"))
        for inner, coefficient in scale:
            if inner == LOG_LOG:
                between = _UNIT_INTERVAL.times(self.enclosed(coefficient))
                result = self.add(result, Series((), (scales.power(LOG, const(HALF)), between)))
            else:
                result = self.add(result, Series(((inner, coefficient),)))
        return result


def _bounded(values: Interval) -> Series:
    if not values.bounded:
        raise TooHard
    return Series((), (BOUNDED, values))
