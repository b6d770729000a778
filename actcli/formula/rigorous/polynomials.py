"""Quotients of rational polynomials in many variables, of bounded size."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from actcli.formula.tree import ZERO, Node, const

_CONTEXT = fmpq_mpoly_ctx.get(("t", 24), "lex")
GENERATORS = _CONTEXT.gens()
UNIT = _CONTEXT.constant(1)
_MOST_TERMS, _HIGHEST_DEGREE, _MOST_BITS = 400, 100, 20_000


class TooHard(Exception):
    """An exact method does not apply, or would take too long."""


def known(answer: int | None) -> int:
    """A sign or a floor, which the caller cannot do without."""
    if answer is None:
        raise TooHard
    return answer


def fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


class Ratio:
    """A quotient of two polynomials, in lowest terms, with a bottom whose leading coefficient is 1."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: fmpq_mpoly, bottom: fmpq_mpoly) -> None:
        self.top, self.bottom = top, bottom

    @staticmethod
    def of(value: Fraction | int) -> Ratio:
        return Ratio(_CONTEXT.constant(fmpq(value.numerator, value.denominator)), UNIT)

    @staticmethod
    def reduce(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Ratio:
        if bottom.is_zero():
            raise TooHard
        for part in (top, bottom):
            if len(part) > _MOST_TERMS or part.total_degree() > _HIGHEST_DEGREE:
                raise TooHard
            if len(part) and max(number.height_bits() for number in part.coeffs()) > _MOST_BITS:
                raise TooHard
        if bottom.is_one():
            return Ratio(top, bottom)
        common = top.gcd(bottom) * bottom.leading_coefficient()
        return Ratio(top / common, bottom / common)

    def __add__(self, other: Ratio) -> Ratio:
        if self.bottom == other.bottom:
            return Ratio.reduce(self.top + other.top, self.bottom)
        return Ratio.reduce(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio.reduce(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio.reduce(self.top * other.bottom, self.bottom * other.top)

    def __pow__(self, power: int) -> Ratio:
        if abs(power) > _HIGHEST_DEGREE:
            raise TooHard
        result = Ratio(UNIT, UNIT)
        for _ in range(abs(power)):
            result = result * self if power > 0 else result / self
        return result

    @property
    def is_zero(self) -> bool:
        return self.top.is_zero()

    @property
    def lead(self) -> Fraction:
        """The leading coefficient of the top."""
        return fraction(self.top.leading_coefficient())

    @property
    def rational(self) -> Fraction | None:
        """The value, if it is a constant."""
        return self.lead if self.top.is_constant() and self.bottom.is_one() else None

    @property
    def key(self) -> tuple[str, str]:
        """Equal for equal ratios, and hashable."""
        return str(self.top), str(self.bottom)

    @property
    def places(self) -> list[int]:
        """The variables that occur."""
        return [i for i, pair in enumerate(zip(self.top.degrees(), self.bottom.degrees())) if max(pair) > 0]

    @property
    def lone_atom(self) -> int | None:
        """The variable, if this is a rational multiple of one."""
        lone = len(self.top) == 1 and self.top.total_degree() == 1 and self.bottom.is_one()
        return self.places[0] if lone else None

    def power_of(self, place: int) -> int:
        """The power of a variable that is a factor of the whole."""
        return int(self.top.term_content().degrees()[place] - self.bottom.term_content().degrees()[place])

    def terms(self) -> list[Ratio]:
        """The terms that it is the sum of. Only a bottom of one term is divided into them."""
        if len(self.bottom) > 1:
            return [self]
        return [Ratio.reduce(_CONTEXT.from_dict({powers: c}), self.bottom) for powers, c in self.top.terms()]

    def with_power_replaced(self, place: int, degree: int, value: Ratio) -> Ratio:
        """Lemma: where t**degree equals `value`, high*t**degree + low is high*value + low."""
        power = GENERATORS[place] ** degree

        def lowered(polynomial: fmpq_mpoly) -> Ratio:
            high, low = divmod(polynomial, power)
            return Ratio(low, UNIT) if high.is_zero() else lowered(high) * value + Ratio(low, UNIT)

        if max(self.top.degrees()[place], self.bottom.degrees()[place]) < degree:
            return self
        return lowered(self.top) / lowered(self.bottom)


def horner(polynomial: fmpq_mpoly, atoms: Sequence[Node]) -> Node:
    """The polynomial as a tree, with `atoms` for its variables.

    It is nested by Horner's rule, with the last atom outermost, which keeps interval enclosures tight.
    """

    def nest(terms: list[tuple[tuple[int, ...], fmpq]], place: int) -> Node:
        if place < 0:
            return const(fraction(terms[0][1]))
        groups: dict[int, list] = {}
        for term in terms:
            groups.setdefault(int(term[0][place]), []).append(term)
        result, powers = ZERO, sorted(groups, reverse=True)
        for power, lower in zip(powers, [*powers[1:], 0]):
            result = (result + nest(groups[power], place - 1)) * atoms[place] ** (power - lower)
        return result

    return nest(list(polynomial.terms()), len(atoms) - 1) if len(polynomial) else ZERO
