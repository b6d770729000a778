"""Exact simplification: a smooth tree as a quotient of polynomials in its transcendental parts.

Those parts, the atoms, are x, pi and applications of exp, log, roots, sin, cos, atan, asinh and erfc.
Every rewrite is an identity where the tree is defined, but not every identity is found: a zero
result is a proof, and a result that is not zero proves nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import TypeVar

from flint import fmpq_mpoly

from actcli.formula.primitives import HALF, PRIMITIVES
from actcli.formula.rigorous.polynomials import GENERATORS, UNIT, Ratio, TooHard, fraction, horner
from actcli.formula.tree import PI, Elementary, Node, X, const, elementary, node, nodes

T = TypeVar("T")
_MOST_STEPS = 24  # exp(k*u) is a power of exp(u) up to this k; beyond it, an atom of its own
_ZERO, _ONE = Ratio.of(0), Ratio.of(1)


class _FinerUnit(Exception):
    """exp(x/2) was met after exp(x) became an atom, so the conversion starts again."""


class Algebra:
    """Converts trees to ratios of polynomials and back. Make one with `attempt`.

    Each atom has a place, which is its variable's index in the polynomials. `units` holds the arguments
    of exp and of the waves that others are whole multiples of.
    """

    def __init__(self, units: dict[tuple, list[Fraction]]) -> None:
        self.units = units
        self.atoms: list[Node] = [X, PI]
        self.places: dict[tuple, int] = {}
        self.kinds: dict[int, object] = {}  # by atom: the function's name, or a root's exponent
        self.arguments: dict[int, Ratio] = {}
        self.roots: dict[int, int] = {}  # by atom: the power of it that equals its argument
        self.known: dict[Node, Ratio] = {X: Ratio(GENERATORS[0], UNIT), PI: Ratio(GENERATORS[1], UNIT)}
        self.modulus: fmpq_mpoly | None = None

    def ratio(self, tree: Node) -> Ratio:
        for part in nodes(tree):
            if part not in self.known:
                self.known[part] = self._reduced(self._step(part, *(self.known[arg] for arg in part.args)))
        return self.known[tree]

    def assume_zero(self, polynomial: fmpq_mpoly) -> None:
        """From now on, work at a point where this is 0. Lemma: a polynomial there equals its remainder."""
        self.modulus = polynomial
        self.known = {tree: self._reduced(ratio) for tree, ratio in self.known.items()}

    def _reduced(self, ratio: Ratio) -> Ratio:
        for place, degree in reversed(self.roots.items()):
            ratio = ratio.with_power_replaced(place, degree, self.arguments[place])
        if self.modulus is not None:
            ratio = Ratio.reduce(ratio.top % self.modulus, ratio.bottom % self.modulus)
        return ratio

    def _step(self, tree: Node, a: Ratio = _ZERO, b: Ratio = _ZERO, *others: Ratio) -> Ratio:
        match tree.op:
            case "const":
                return Ratio.of(tree.value)
            case "x" | "pi":
                return self.known[tree]
            case "add":
                return a + b
            case "neg":
                return -a
            case "mul":
                return a * b
            case "div":
                return a / b
            case "pow" if b.rational is not None:
                return self._power(a, b.rational, tree.args[0])
            case "pow" | "floor" | "select" | "tie":
                raise TooHard
            case op:
                return self._primitive(elementary(op), a, tree)

    def _primitive(self, name: Elementary, argument: Ratio, tree: Node) -> Ratio:
        match name:
            case "exp":
                return self._exp(argument, tree.args[0])
            case "log":
                return self._log(argument, tree)
            case "sin" | "cos":
                return self._wave(name, argument, tree.args[0])
            case "atan" | "asinh" | "erfc":
                return self._odd(name, argument, tree)
        definition = PRIMITIVES[name].definition
        assert definition  # the basis has its cases above
        return self.ratio(definition(tree.args[0]))

    def _odd(self, name: Elementary, argument: Ratio, tree: Node) -> Ratio:
        """Lemma: atan, asinh and erfc are odd about their values at 0, and atan(1) is pi/4."""
        centre = _ONE if name == "erfc" else _ZERO
        if argument.is_zero or (name == "atan" and argument.rational in (1, -1)):
            return centre + argument * self.known[PI] / Ratio.of(4)
        if argument.lead > 0:
            return self._atom(name, argument, tree)
        return centre + centre - self._atom(name, -argument, node(name, -tree.args[0]))

    def _atom(self, kind: object, argument: Ratio, tree: Node) -> Ratio:
        """The variable for that function of that argument. If it is new, `tree` is how it is written."""
        key = (kind, argument.key)
        if key not in self.places:
            if len(self.atoms) == len(GENERATORS):
                raise TooHard
            self.places[key] = len(self.atoms)
            self.kinds[len(self.atoms)], self.arguments[len(self.atoms)] = kind, argument
            self.atoms.append(tree)
        return Ratio(GENERATORS[self.places[key]], UNIT)

    def _power(self, base: Ratio, exponent: Fraction, typed: Node | None = None) -> Ratio:
        """A fractional power is a whole power of a root, which is an atom. `typed` is the base as written."""
        whole, part = divmod(exponent, 1)
        if not part or (base.is_zero and exponent > 0):
            return base ** math.ceil(exponent)
        if split := self._split_rational_root(base, exponent) or self._split_root_of_pi(base, exponent):
            return split
        step = Fraction(1, part.denominator) if part.denominator <= _MOST_STEPS else part
        atom = self._atom(step, base, (typed or self.tree(base)) ** step)
        if step.numerator == 1 and step.denominator <= _MOST_STEPS:
            self.roots[self.places[step, base.key]] = step.denominator
        return base**whole * atom ** int(part / step)

    def _split_rational_root(self, base: Ratio, exponent: Fraction) -> Ratio | None:
        """Lemma: a base under a root is not negative, so roots split over its positive constant factors."""
        if base.rational is None or base.rational <= 0 or exponent.denominator > _MOST_STEPS:
            return None
        root, rest = _rational_root(base.rational, exponent.denominator)
        scale = Ratio.of(root) ** exponent.numerator
        if rest != base.rational:
            return scale * self._power(Ratio.of(rest), exponent)
        if rest == 1:
            return scale
        if exponent == HALF and rest % 2 == 0 and rest > 2:
            return self._power(Ratio.of(2), HALF) * self._power(Ratio.of(rest / 2), HALF)
        return None

    def _split_root_of_pi(self, base: Ratio, exponent: Fraction) -> Ratio | None:
        """sqrt(c/pi) and sqrt(c*pi) in terms of sqrt(pi), by the same lemma."""
        pi = self.known[PI]
        if exponent != HALF:
            return None
        if base.bottom == pi.top and base.top.is_constant():
            return self._power(Ratio(base.top, UNIT), HALF) / self._power(pi, HALF)
        if base.lead != 1 and (base / Ratio.of(base.lead)).key == pi.key:
            return self._power(Ratio.of(base.lead), HALF) * self._power(pi, HALF)
        return None

    def _steps(self, kind: str, argument: Ratio) -> tuple[Fraction, int]:
        """The argument as a whole number of the unit that such arguments share: (unit / argument, steps)."""
        lead = argument.lead
        units = self.units.setdefault((kind, (argument / Ratio.of(lead)).key), [])
        for index, unit in enumerate(units):
            steps = lead / unit
            if max(abs(steps.numerator), steps.denominator) <= _MOST_STEPS:
                if steps.denominator > 1:
                    units[index] = unit / steps.denominator
                    raise _FinerUnit
                return 1 / steps, steps.numerator
        units.append(abs(lead))
        return self._steps(kind, argument)

    def _exp(self, argument: Ratio, typed: Node) -> Ratio:
        """Lemma: exp(a + n*b) is exp(a)*exp(b)**n, and exp(k*log(u)) is u**k."""
        result, parts, rest = _ONE, [], _ZERO
        for term in argument.terms():
            place = term.lone_atom
            if place is not None and self.kinds.get(place) == "log":
                result *= self._power(self.arguments[place], term.lead)
            else:
                parts.append(term)
                rest += term
        # exp(a + b*x) splits. exp(-(x - 1000)**2) does not: its factors would overflow and cancel.
        linear = all(self._is_linear(part) for part in parts)
        for part in parts if linear else [rest]:
            unit, steps = self._steps("exp", part)
            shown = typed if part.key == argument.key else self.tree(part)
            result *= self._atom("exp", part * Ratio.of(unit), node("exp", shown * unit)) ** steps
        return result

    def _is_linear(self, term: Ratio) -> bool:
        varying = [place for place in term.places if self.atoms[place].varies]
        return not varying or (varying == [0] and (term.top.degrees()[0], term.bottom.degrees()[0]) == (1, 0))

    def _log(self, argument: Ratio, typed: Node | None = None) -> Ratio:
        """Lemma: log(exp(a)**n * u) is n*a + log(u). No other factor comes out, as it may be negative."""
        if argument.is_zero:
            raise TooHard
        result = _ZERO
        for place in argument.places:
            power = argument.power_of(place)
            if power and self.kinds.get(place) == "exp":
                result += self.arguments[place] * Ratio.of(power)
                argument /= Ratio(GENERATORS[place], UNIT) ** power
        if argument.rational == 1:
            return result
        if argument.rational is not None and 0 < argument.rational < 1:
            return result - self._log(_ONE / argument)
        has_wave = any(self.kinds.get(place) == "sin" for place in argument.places)
        is_best_as_typed = result.is_zero and has_wave  # half angles would only lengthen it
        shown = typed if typed and is_best_as_typed else self._log_tree(argument)
        return result + self._atom("log", argument, shown)

    def _log_tree(self, argument: Ratio) -> Node:
        """log1p keeps the digits that log(1 + exp(-99)) loses."""
        excess = argument - _ONE
        if len(excess.top) < len(argument.top):
            return node("log1p", self.tree(excess))
        return node("log", self.tree(argument))

    def _wave(self, name: str, argument: Ratio, typed: Node) -> Ratio:
        """In the half angle's sine and cosine, where 1 + sin(u) shows itself to be a square.

        Lemma: cos(n*h) + i*sin(n*h) is (cos(h) + i*sin(h))**n, and each pi/2 in the angle multiplies it by i.
        """
        phase = sum(2 * term.lead for term in argument.terms() if term.lone_atom == 1)
        quarters = int(phase) if phase == int(phase) else 0
        argument -= self.known[PI] * Ratio.of(Fraction(quarters, 2))
        cosine, sine = _ONE, _ZERO
        if not argument.is_zero:
            unit, steps = self._steps("wave", argument)
            half = argument * Ratio.of(unit / 2)
            angle = (typed - PI * Fraction(quarters, 2)) * (unit / 2)
            s, c = (self._atom(kind, half, node(kind, angle)) for kind in ("sin", "cos"))
            s = s if steps > 0 else -s
            for _ in range(2 * abs(steps)):
                cosine, sine = cosine * c - sine * s, sine * c + cosine * s
            norm = (s * s + c * c) ** abs(steps)
            cosine, sine = cosine / norm, sine / norm
        return (sine, cosine, -sine, -cosine)[(quarters + (name == "cos")) % 4]

    def polynomial_tree(self, polynomial: fmpq_mpoly) -> Node:
        atoms = list(self.atoms)
        for place, atom in enumerate(atoms):
            if atom.op == "erfc":  # 2 - erfc(u) cancels where erfc(-u) does not
                mirror = polynomial.compose(
                    *GENERATORS[:place], 2 - GENERATORS[place], *GENERATORS[place + 1 :]
                )
                if len(mirror) < len(polynomial):
                    polynomial, atoms[place] = mirror, node("erfc", -atom.args[0])
        return horner(polynomial, atoms)

    def tree(self, ratio: Ratio) -> Node:
        return self.polynomial_tree(ratio.top) / self.polynomial_tree(ratio.bottom)


def _rational_root(value: Fraction, degree: int) -> tuple[Fraction, Fraction]:
    """(root, rest) such that value = root**degree * rest, with rest a small integer if that is easy."""
    from flint import fmpz

    whole = fmpz(value.numerator * value.denominator ** (degree - 1))
    if whole.root(degree) ** degree == whole:
        return Fraction(int(whole.root(degree)), value.denominator), Fraction(1)
    root, rest = 1, int(whole)
    for prime in (2, 3, 5, 7):
        while rest % prime**degree == 0:
            root, rest = root * prime, rest // prime**degree
    return Fraction(root, value.denominator), Fraction(rest)


def attempt(task: Callable[[Algebra], T]) -> T | None:
    """Run a task in a fresh algebra. None if the expressions grow too large or divide by zero."""
    units: dict[tuple, list[Fraction]] = {}
    for _ in range(12):
        try:
            return task(Algebra(units))
        except _FinerUnit:
            continue
        except TooHard:
            break
    return None


@lru_cache(maxsize=4096)
def simplify(tree: Node) -> Node:
    """A tree that equals this one wherever that has a value. sin(x)**2 + cos(x)**2 becomes 1."""
    return attempt(lambda algebra: algebra.tree(algebra.ratio(tree))) or tree


@lru_cache(maxsize=4096)
def factors(tree: Node) -> tuple[Node, list[tuple[Node, int]]] | None:
    """(unit, [(factor, power)]): their product is the tree, and the unit is nowhere 0 unless it is ZERO."""

    def task(algebra: Algebra) -> tuple[Node, list[tuple[Node, int]]]:
        ratio = algebra.ratio(tree)
        content, found = ratio.top.factor()
        unit = const(fraction(content)) / algebra.polynomial_tree(ratio.bottom)
        return unit, [(algebra.polynomial_tree(factor), int(power)) for factor, power in found]

    return attempt(task)
