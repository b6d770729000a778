"""Enclose a smooth tree and its derivatives over a short interval by a Taylor polynomial with remainder.

Plain interval arithmetic overestimates in proportion to the width; this does so to a high power of it.
"""

from __future__ import annotations

from fractions import Fraction
from functools import cache, lru_cache
from typing import NamedTuple

from flint import arb, arb_poly, arb_series, ctx

from actcli.formula.primitives import PRIMITIVES
from actcli.formula.rigorous.balls import SERIES_LENGTH, to_ball, working_precision
from actcli.formula.rigorous.intervals import Interval
from actcli.formula.tree import Elementary, Node, X, elementary, interpret, is_integer

_HIGHEST_POWER = 2**20  # that is multiplied out
# Each is odd about its value at 0. On this side of 0, the exponential in its definition is the small term.
_QUIET_SIDE = {"tanh": -1, "sigmoid": 1}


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


def taylor_model(tree: Node, lo: Fraction, hi: Fraction, order: int) -> TaylorModel | None:
    """A model on [lo, hi]. None unless the tree is shown to be analytic there."""
    centre = (lo + hi) / 2
    terms = taylor_terms(tree, to_ball(centre), to_ball(hi - centre).upper(), order)
    return None if terms is None else TaylorModel(centre, arb_poly(terms))


def taylor_enclosures(
    tree: Node, lo: Fraction, hi: Fraction, order: int = 6
) -> tuple[Interval, Interval] | None:
    """Of the value and the slope on [lo, hi]. None unless the tree is shown to be analytic there."""
    model = taylor_model(tree, lo, hi, order)
    return None if model is None else model.enclosures(lo, hi)[:2]


def taylor_terms(tree: Node, middle: arb, radius: arb, order: int) -> list[arb] | None:
    """The coefficients of a `TaylorModel` about the middle. None unless the tree is shown to be analytic."""
    assert 0 < order < SERIES_LENGTH
    with working_precision(ctx.prec):
        try:
            wide = _series(tree, _variable(middle + arb(0, radius), order))
            return _terms(_series(tree, _variable(middle, order)), wide, order)
        except (ValueError, ZeroDivisionError):  # no series exists
            return None


def model_about_hole(tree: Node, hole: Fraction, radius: Fraction, order: int) -> TaylorModel | None:
    """A model about a point where the tree is 0/0, as sin(x)/x is at 0. Its value there is the limit.

    Lemma: if u(p) is 0, the k-th Taylor coefficient of u/(x - p) at any x is a mean of the (k + 1)-th of u
    between p and x. So dividing out a shared zero shifts the coefficients, also those over an interval.
    """
    centre = to_ball(hole)
    shared_zeros: dict[Node, int] = {}
    with working_precision(ctx.prec):
        try:
            exact = _series(tree, _variable(centre, order), shared_zeros)
            wide = _series(tree, _variable(centre + arb(0, to_ball(radius).upper()), order), shared_zeros)
            known_order = order - sum(shared_zeros.values())
            terms = _terms(exact, wide, known_order)
        except (ValueError, ZeroDivisionError):
            return None
    return TaylorModel(hole, arb_poly(terms)) if known_order > 2 else None


def _variable(x: arb, order: int) -> arb_series:
    return arb_series([x, 1], prec=order + 1)


def _terms(exact: arb_series, wide: arb_series, order: int) -> list[arb]:
    if order < 1 or not all(coefficient.is_finite() for coefficient in wide.coeffs()):
        raise ValueError("the remainder has no bound")
    return [*(exact[k] for k in range(order)), wide[order]]


def _series(tree: Node, x: arb_series, shared_zeros: dict[Node, int] | None = None) -> arb_series:
    """Raises ValueError if none exists.

    `shared_zeros` holds the order of the zero to divide out of each quotient. It is filled on first use.
    """

    def step(part: Node, *args: arb_series) -> arb_series:
        if part.op == "div" and shared_zeros is not None:
            if part not in shared_zeros:
                shared_zeros[part] = min(map(_leading_zeros, args))
            args = tuple(_shifted(arg, shared_zeros[part]) for arg in args)
        series = _step(part, x, *args)
        if not series[0].is_finite():  # asked of every step, since a later factor of 0 would hide it
            raise ValueError("a step may have no value")
        return series

    return interpret((tree,), step)[0]


def _leading_zeros(series: arb_series) -> int:
    return next((k for k in range(series.prec) if not series[k].is_zero()), 0)


def _shifted(series: arb_series, places: int) -> arb_series:
    return arb_series(series.coeffs()[places:], prec=series.prec - places) if places else series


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
