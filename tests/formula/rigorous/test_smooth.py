"""Branches, and what is done with a smooth tree: algebra and Taylor enclosures."""

import math
from fractions import Fraction

import mpmath as mp
import pytest

from actcli.formula.primitives import PRIMITIVES
from actcli.formula.rigorous.algebra import factors, simplify
from actcli.formula.rigorous.balls import working_precision
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.constants import place_at
from actcli.formula.rigorous.intervals import Interval
from actcli.formula.rigorous.pointwise import rational, values_at
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.taylor import model_about_hole, taylor_enclosures, taylor_model
from actcli.formula.tree import ZERO, X, const, nodes
from tests.trees import end, holds, tree, truth

PLACES = (-3, -1, -0.4, 0, 0.7, 1, 2.5)


def agrees(smooth, x, value):
    with working_precision():
        (ball,) = values_at(smooth, [rational(end(x))])
        return ball is not None and ball.rad() < 1e-20 and holds(Interval.around(ball), value)


@pytest.mark.parametrize(
    "formula",
    [
        *("min(x>0, 1)", "max(x>0, 0)", "max(x==1, 1)", "log(x) if x > 0 else 1/(x + 1)", "0*log(x)", "x/x"),
        *(
            "sqrt(x*x)",
            "sqrt(x**2)",
            "(x**2)**1.5",
            "(x**3)**(1/3)",
            "sqrt(x)**2",
            "sqrt(x*(x - 1))",
            "x**-2",
        ),
        *("x**x", "0**x", "(-2)**x", "x**(x*0)", "floor(x) - floor(-x)", "log1p(x)", "(log(x) > 0) * 0"),
    ],
)
def test_a_branch_is_smooth_and_has_the_value_and_domain_of_its_tree(formula):
    for x in PLACES:
        value, place = truth(formula, x), place_at(const(end(x)))
        if value is None:
            with pytest.raises(Undefined):
                branch(tree(formula), place)
        else:
            smooth = branch(tree(formula), place)
            assert agrees(smooth, x, value), x
            assert not {part.op for part in nodes(smooth)} & {"select", "tie", "floor"}


def test_a_place_that_knows_nothing_keeps_choices_and_vouches_for_no_domain():
    nowhere = Place(lambda guard: None, lambda u: None)
    for formula in ("min(x>0, 1)", "min(x<0, 1)", "max(x, floor(x*x))"):
        assert all(agrees(branch(tree(formula), nowhere), x, truth(formula, x)) for x in PLACES)
    for formula in ("0/x", "0*log(x)", "x**0.5", "1 if x > 0 else tan(x)"):
        with pytest.raises(TooHard):
            branch(tree(formula), nowhere)


@pytest.mark.parametrize(
    "formula",
    [
        *("exp(x/2)**2 - exp(x)", "exp(2*log(x)) - x*x", "log(exp(x)*(1 + x*x)) - x - log(1 + x*x)"),
        *("sqrt(8) - 2*sqrt(2)", "sqrt(6) - sqrt(2)*sqrt(3)", "sqrt(2/pi)*sqrt(2*pi) - 2", "sqrt(x)**2 - x"),
        *(
            "sin(x)**2 + cos(x)**2 - 1",
            "sin(2*x) - 2*sin(x)*cos(x)",
            "sin(x + pi/2) - cos(-x)",
            "log(0.5) + log(2)",
        ),
        *("atan(-x) + atan(x)", "erfc(-x) + erfc(x) - 2", "atan(-1) + pi/4", "tanh(x/2) - 2*sigmoid(x) + 1"),
    ],
)
def test_identities_are_found(formula):
    assert simplify(tree(formula)) is ZERO


@pytest.mark.parametrize(
    "formula",
    [
        *(f"{name}(1 - x/2)*x + {name}(x)" for name in PRIMITIVES),
        *(
            "sqrt(x*x) - x",
            "log(x*x)",
            "log(x*(x - 1))",
            "log(-x*exp(-2*x))",
            "sqrt(-2*x)",
            "exp(log(x*x)/2)",
        ),
        *("(x*x)**-0.75", "12**(2/3)*x + 0.5**0.5 + 18**-0.5", "sqrt(3/pi) + sqrt(5*pi)*x", "(x + 3)**0.01"),
        *("sin(3*x - pi) + cos(x/2 + 3*pi/2)", "sin(x + pi/3)", "exp(x + 1/(x + 5)) + exp(100*x)/exp(99*x)"),
        *("log(1 + exp(-x))", "log(2 + sin(x))", "erfc(-x)*x", "1/(sqrt(x*x) + x/2)", "(x*x - 1)/(x + 1)"),
        # These all but meet the premise of some rule.
        *("exp(log(x)/atan(x))", "cos(pi/exp(x))", "exp(x*log(x))", "exp(log(x)**2)", "exp(atan(x))"),
        *("sin(pi/x)", "sin(pi/(x + 2))", "cos(pi*x)", "sin(x + pi**2)", "sin((pi + x)/(x + 2))"),
        *("sqrt(x/pi)", "sqrt(2/(pi + 1))", "sqrt(2*pi + 2)", "sqrt(2*pi*x)", "(2/pi)**0.25", "(2*pi)**0.25"),
        *("6**(1/3)", "6**1.5", "sqrt(15)", "(2/x)**0.5", "(1/27)**(2/3)"),
        *("log(exp(x) + x*exp(2*x))", "log(x/exp(x))", "log(x*atan(x))", "log(1/(x + 2))", "log(1/3)"),
        *("asinh(1)", "erfc(-1)", "atan(2)", "atan(1/x)", "erfc(0*x)", "exp(x) + exp(-2*x/3)"),
    ],
)
def test_algebra_keeps_every_value(formula):
    unit, found = factors(tree(formula))
    for form in (simplify(tree(formula)), math.prod((factor**power for factor, power in found), start=unit)):
        assert all(agrees(form, x, value) for x in PLACES if (value := truth(formula, x)))


@pytest.mark.parametrize("formula", [*(f"{name}(x)" for name in PRIMITIVES), "x**-3", "x**7", "x**x", "pi/x"])
@pytest.mark.parametrize("order", [1, 3, 12])
def test_taylor_enclosures_hold_the_value_and_slope(formula, order):
    lo, hi, step = Fraction(3, 4), Fraction(1), Fraction(1, 10**30)
    value, slope = taylor_enclosures(tree(formula), lo, hi, order)
    for x in (lo, hi - step):
        here, there = truth(formula, x), truth(formula, x + step)
        assert holds(value, here) and holds(slope, [(there[0] - here[0]) * mp.mpf(10) ** 30] * 2)


@pytest.mark.parametrize(
    "formula",
    [
        *("1/x", "x**-2", "sqrt(x)", "log(x)", "log1p(x - 1)", "tan(x + 1.5)", "abs(x)"),
        *("0*log(x)", "log(x)**0", "0*x**0.5", "0*log1p(x - 2)"),
    ],
)
def test_no_taylor_enclosure_where_the_tree_is_not_analytic(formula):
    assert taylor_enclosures(tree(formula) + X, Fraction(0), Fraction(1, 4)) is None


@pytest.mark.parametrize(
    "formula", ["sin(x)/x", "(1 - cos(x))/x**2 + x", "x/tanh(x/4)", "(expm1(x)/x - 1)/x"]
)
@pytest.mark.parametrize("order", [6, 12])
def test_a_model_about_a_shared_zero_holds_the_values_beside_it(formula, order):
    model = model_about_hole(tree(formula), Fraction(0), Fraction(1, 4), order)
    for x in (Fraction(-1, 4), Fraction(1, 1000), Fraction(1, 4)):
        assert holds(Interval.around(model.at(x)), truth(formula, x)) and model.at(x).rad() < 0.01


@pytest.mark.parametrize("formula", ["sin(x)/x**2", "sqrt(x)/x", "x/sin(20*x)"])
def test_no_model_about_a_pole_or_across_one(formula):
    assert model_about_hole(tree(formula), Fraction(0), Fraction(1, 4), 12) is None


@pytest.mark.parametrize(
    "formula", ["x**3/(x - tanh(x))", "sin(x)/(1 + x*x) + 1/(2 - x/exp(x))", "sigmoid(x)"]
)
@pytest.mark.parametrize("order", [3, 8, 24])
def test_a_model_holds_the_values_all_over_its_interval(formula, order):
    lo, hi = Fraction(1, 2), Fraction(5, 8)
    model = taylor_model(tree(formula), lo, hi, order)
    for x in (lo, Fraction(4, 7), hi):
        assert holds(Interval.around(model.at(x)), truth(formula, x))
        assert holds(model.enclosures(x, hi)[0], truth(formula, hi))
