"""Enclose a smooth tree and its derivatives over a short interval by a Taylor polynomial with remainder.

Plain interval arithmetic overestimates in proportion to the width; this does so to a high power of it.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from flint import arb, arb_poly, arb_series, ctx

from actcli.formula.derivative import derivatives
from actcli.formula.primitives import PRIMITIVES
from actcli.formula.rigorous.balls import SERIES_LENGTH, ball_at, to_ball, working_precision
from actcli.formula.rigorous.constants import constant_sign
from actcli.formula.rigorous.intervals import Interval
from actcli.formula.tree import Elementary, Node, X, const, elementary, interpret, is_integer, substitute

_HIGHEST_ZERO = 8  # a zero of this order or more is not divided out
_HIGHEST_POWER = 2**20  # that is multiplied out
# Each is odd about its value at 0. On this side of 0, the exponential in its definition is the small term.
_QUIET_SIDE = {"tanh": -1, "sigmoid": 1}

_Operands = tuple[arb_series, ...]


class TaylorModel(NamedTuple):
    """A polynomial in x - centre, whose last coefficient is enclosed over the model's whole interval.

    Lemma (Lagrange): anywhere on that interval, the polynomial holds the function's value. Its first and
    second derivatives hold the function's too, as they are models of those in turn.
    """

    centre: Fraction
    polynomial: arb_poly

    def derivative(self) -> TaylorModel:
        return TaylorModel(self.centre, self.polynomial.derivative())

    def at(self, x: Fraction) -> arb:
        return self.polynomial(to_ball(x - self.centre))

    def enclosures(self, lo: Fraction, hi: Fraction) -> tuple[Interval, Interval, Interval]:
        """Of the value, the slope and the curvature on [lo, hi], which lies in the model's interval."""
        shift, offset = (lo + hi) / 2 - self.centre, arb(0, to_ball((hi - lo) / 2).upper())
        value = self.polynomial(arb_poly([to_ball(shift), 1])) if shift else self.polynomial
        slope = value.derivative()
        curvature = slope.derivative()
        return (
            Interval.around(value(offset)),
            Interval.around(slope(offset)),
            Interval.around(curvature(offset)),
        )


def taylor_enclosures(
    tree: Node, lo: Fraction, hi: Fraction, order: int = 6
) -> tuple[Interval, Interval] | None:
    """Of the value and the slope on [lo, hi]. None unless the tree is shown to be analytic there."""
    centre = (lo + hi) / 2
    terms = taylor_terms(tree, to_ball(centre), to_ball(hi - centre).upper(), order)
    return None if terms is None else TaylorModel(centre, arb_poly(terms)).enclosures(lo, hi)[:2]


def taylor_terms(tree: Node, middle: arb, radius: arb, order: int) -> list[arb] | None:
    """The coefficients of a `TaylorModel` about the middle. None unless the tree is shown to be analytic."""
    assert 0 < order < SERIES_LENGTH
    with working_precision(ctx.prec):
        try:
            wide = _series(tree, _variable(middle + arb(0, radius), order))
            return _terms(_series(tree, _variable(middle, order)), wide, order)
        except (ValueError, ZeroDivisionError):  # no series exists
            return None


def taylor_model(tree: Node, lo: Fraction, hi: Fraction, order: int) -> TaylorModel | None:
    """A model on [lo, hi], made with more care for quotients than `taylor_terms` takes."""
    return _model(tree, (lo + hi) / 2, (hi - lo) / 2, order, is_hole=False)


def model_about_hole(tree: Node, hole: Fraction, radius: Fraction, order: int) -> TaylorModel | None:
    """A model about a point where the tree is 0/0, as sin(x)/x is at 0. Its value there is the limit."""
    return _model(tree, hole, radius, order, is_hole=True)


def _model(tree: Node, centre: Fraction, radius: Fraction, order: int, is_hole: bool) -> TaylorModel | None:
    with working_precision(ctx.prec):
        middle, offset = to_ball(centre), arb(0, to_ball(radius).upper())
        quotients = _Quotients(offset, const(centre) if is_hole else None)
        try:
            exact = _series(tree, _variable(middle, order), quotients.at_centre)
            wide = _series(tree, _variable(middle + offset, order), quotients.over_interval)
            terms = _terms(exact, wide, order - sum(quotients.shared_zeros.values()))
        except (ValueError, ZeroDivisionError):  # no series exists
            return None
    return TaylorModel(centre, arb_poly(terms)) if len(terms) > 3 else None


class _Quotients:
    """Prepares the top and bottom of each quotient, first at the centre and then over the interval.

    Lemma: if u(p) is 0, the k-th Taylor coefficient of u/(x - p) at any x is a mean of the (k + 1)-th of u
    between p and x. So dividing out a shared zero shifts the coefficients, also those over an interval.
    """

    def __init__(self, offset: arb, hole: Node | None) -> None:
        self.offset, self.hole = offset, hole
        self.exact: dict[Node, _Operands] = {}
        self.shared_zeros: dict[Node, int] = {}  # their orders

    def at_centre(self, quotient: Node, operands: _Operands) -> _Operands:
        self.exact[quotient] = operands
        self.shared_zeros[quotient] = min(map(self._order, quotient.args, operands)) if self.hole else 0
        return self._divided_out(quotient, operands)

    def over_interval(self, quotient: Node, operands: _Operands) -> _Operands:
        if quotient.args[1].varies:
            operands = tuple(map(self._tightened, self.exact[quotient], operands))
        return self._divided_out(quotient, operands)

    def _tightened(self, exact: arb_series, wide: arb_series) -> arb_series:
        """Where terms cancel, as in x - tanh(x), an operand's own model bounds its coefficients better."""
        model = arb_poly(_terms(exact, wide, wide.prec - 1))
        shifted = arb_series(model(arb_poly([self.offset, 1])).coeffs(), prec=wide.prec)
        return shifted if shifted[0].rad() < wide[0].rad() else wide

    def _divided_out(self, quotient: Node, operands: _Operands) -> _Operands:
        if not (places := self.shared_zeros[quotient]):
            return operands
        return tuple(arb_series(side.coeffs()[places:], prec=side.prec - places) for side in operands)

    def _order(self, tree: Node, series: arb_series) -> int:
        """How many of the first coefficients are surely 0."""
        for order in range(min(series.prec - 1, _HIGHEST_ZERO)):
            if not (series[order].is_zero() or (series[order].contains(0) and self._vanishes(tree, order))):
                return order
        return 0

    def _vanishes(self, tree: Node, order: int) -> bool:
        """Rounding may blur a 0, which algebra then shows. A tree with a hole of its own is left alone."""
        assert self.hole
        value = substitute(derivatives(tree, order)[-1], {X: self.hole})
        ball = ball_at(value, arb(0))
        return ball is not None and ball.is_finite() and constant_sign(value) == 0


def _variable(x: arb, order: int) -> arb_series:
    return arb_series([x, 1], prec=order + 1)


def _terms(exact: arb_series, wide: arb_series, order: int) -> list[arb]:
    if order < 1 or not all(coefficient.is_finite() for coefficient in wide.coeffs()):
        raise ValueError("the remainder has no bound")
    return [*(exact[k] for k in range(order)), wide[order]]


def _series(
    tree: Node, x: arb_series, prepare: Callable[[Node, _Operands], _Operands] | None = None
) -> arb_series:
    """The tree at the series x. Raises ValueError if there is none. `prepare` sees each quotient."""

    def step(part: Node, *args: arb_series) -> arb_series:
        if prepare and part.op == "div":
            args = prepare(part, args)
        series = _step(part, x, *args)
        if not series[0].is_finite():  # asked of every step, since a later factor of 0 would hide it
            raise ValueError("a step may have no value")
        return series

    return interpret((tree,), step)[0]


def _step(tree: Node, x: arb_series, *args: arb_series) -> arb_series:
    match tree.op:
        case "x":
            return x
        case "const" | "pi":
            return _constant(tree, x.prec, ctx.prec)
        case "add":
            return args[0] + args[1]
        case "neg":
            return -args[0]
        case "mul":
            return args[0] * args[1]
        case "div":
            return args[0] * _inverse(args[1])
        case "pow":
            return _power(tree.args[1], *args)
        case "floor" | "select" | "tie":
            raise ValueError("the tree is not smooth")
        case op:
            return _primitive(elementary(op), args[0])


@lru_cache(maxsize=4096)
def _constant(tree: Node, length: int, precision: int) -> arb_series:
    return arb_series([arb.pi() if tree.op == "pi" else to_ball(tree.value)], prec=length)


def _primitive(name: Elementary, u: arb_series) -> arb_series:
    definition, slope = _definition_and_slope(name)
    if definition is None:
        return getattr(u, name)()
    if definition.op == "log":  # such a definition cancels, and its slope does not
        series = (_series(slope, u) * u.derivative()).integral()
    elif u[0].mid() * _QUIET_SIDE.get(name, 0) < 0:
        series = -_series(definition, -u)
    else:
        series = _series(definition, u)
    return arb_series([PRIMITIVES[name].ball(u[0]), *series.coeffs()[1:]], prec=u.prec)


@cache
def _definition_and_slope(name: Elementary) -> tuple[Node | None, Node]:
    primitive = PRIMITIVES[name]
    return primitive.definition(X) if primitive.definition else None, primitive.slope(X)


def _inverse(series: arb_series) -> arb_series:
    if series[0].contains(0):
        raise ValueError("a divisor may be 0")
    return series.inv()


def _power(typed_exponent: Node, base: arb_series, exponent: arb_series) -> arb_series:
    if not (is_integer(typed_exponent) and abs(typed_exponent.value) < _HIGHEST_POWER):
        return (base.log() * exponent).exp()
    whole = int(typed_exponent.value)
    return _whole_power(base if whole >= 0 else _inverse(base), abs(whole))


def _whole_power(series: arb_series, power: int) -> arb_series:
    if power < 2:
        return series if power else arb_series([1], prec=series.prec)
    half = _whole_power(series, power // 2)
    return half * half * series if power % 2 else half * half
