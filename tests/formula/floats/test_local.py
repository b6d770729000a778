import math
from fractions import Fraction
from itertools import product

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.formula.floats.evaluate import Goal, evaluate
from actcli.formula.floats.formats import FORMATS
from actcli.formula.floats.local import Line, Polynomial, Proportion, local_approximation
from tests import reference
from tests.formula.floats.rounding import nearest

ROUNDINGS = [None, *(FORMATS[name] for name in ("float64", "float32", "bfloat16"))]
SHARES = 1 + np.array([0, 2**-23, 3 * 2**-23, 2**-8, 3 * 2**-8, 0.25, 0.5 + 2**-22])  # some make ties


def approximation_at(formula, x):
    return local_approximation(actcli.function(formula).definition.tree, 1 if x > 0 else -1, math.frexp(x)[1])


@pytest.mark.parametrize(
    ("formula", "starts"),
    [
        ("x-tanh(x)", [2.0**-100, -(2.0**-20), 2.0**-5, 64.0, -(2.0**70)]),
        ("(1-cos(x))*exp(x)", [2.0**-50, -(2.0**-5)]),
        ("sigmoid(x)-0.5-x/4", [2.0**-9]),
        ("where(x>0, exp(x)-1-x, 3*x/7)", [2.0**-30, -4.0]),
        ("x*erf(x)+5", [-64.0]),
        ("x+x**4", [0.125]),
        ("1e55*x**2", [0.125]),
    ],
)
def test_a_local_approximation_is_within_its_stated_error(formula, starts):
    truth = reference.compiled(formula, exact=False)
    for start in starts:
        x = start * np.array([1, 1.1, 1.7, 2])
        found = approximation_at(formula, start)
        guess = found.estimate(x, None)
        assert guess.relative < 2e-14
        assert not isinstance(found, Polynomial) or abs(guess.value).max() <= found.greatest
        with mp.workprec(600):
            for point, value in zip(x, guess.value):
                assert abs(truth(point) - value) <= guess.relative * abs(value), point


@pytest.mark.parametrize(
    ("formula", "x"),
    [
        ("x+1e-9*sin(pi*x)", 1024.0),  # the ends lie on a line
        ("x+(abs(x-1500)<1e-3)", 1024.0),
        ("x-1500", 1024.0),  # its terms cancel
        ("x-3e-7+x**2", 2.0**-22),
        ("x*(x-1500)/(x-1500)", 1024.0),
        ("x+1e200*x**30", 2.0**-23),  # past the series' last term
        ("x+1e30*x**60", 0.125),
        ("x-1023.5", 1024.0),
        ("1-1e-16*gaussian(x-1500)", 1024.0),  # enough to change a rounding
        ("1e-320*sin(pi*x)", 1024.0),
        ("1e-310*x", 1.0),  # too few digits
        ("1e-300*(x-tanh(x))", 2.0**-20),
        ("1e300*x**20", 2.0**-60),  # a coefficient is too large
        ("exp(1024-x/4)", 1024.0),
        ("x+sqrt(x)**3", 2.0**-20),
        ("exp(1500-x)**3", 1024.0),  # infinite at one end only
        ("(exp(x+0.1)+exp(870))-exp(870)", 2.0**-6),  # its first term is known to 8 digits
    ],
)
def test_there_is_none_where_a_premise_fails(formula, x):
    assert approximation_at(formula, x) is None


@pytest.mark.parametrize("formula", ["x*(2**30+1)/3", "x*3/(2**30+1)"])
def test_a_proportion_needs_both_numbers_short(formula):
    assert not isinstance(approximation_at(formula, 1.0), Proportion)


@pytest.mark.parametrize(("rest", "power"), [("tan(x)-sinh(x)", 3), ("cosh(x)+cos(x)-2", 4)])
def test_the_rest_of_a_line_has_the_sign_of_its_first_term(rest, power):
    for factor, side in product((0.5, -0.5), (1, -1)):
        found = approximation_at(f"1.5*x+{factor}*({rest})", side * 2.0**-70)
        assert found.rest_sign == math.copysign(1, factor * side**power), (factor, side)


def assert_keeps_its_word(shape, least, truths):
    """An exact estimate must round as each of truths(x) does, and any other must be within its error."""
    long = np.concatenate([SHARES, SHARES + 2.0**-52, [1 + 2.0**-24]])
    blocks = [SHARES.astype(np.float32), long, *np.split(SHARES.astype(np.float32), len(SHARES))]
    for x, rounding in product(blocks, ROUNDINGS):
        x = x * x.dtype.type(least)
        guess = shape.estimate(x, rounding)
        for point, value in zip(x.tolist(), np.broadcast_to(guess.value, x.shape).tolist()):
            for truth in truths(Fraction(point)):
                if guess.exact and rounding:
                    assert nearest(Fraction(value), rounding) == nearest(truth, rounding), (point, rounding)
                else:
                    assert abs(truth - Fraction(value)) <= guess.relative * abs(value), (point, rounding)


@pytest.mark.parametrize(
    ("level", "slope", "least"),
    [
        (1 + 2.0**-24, 0.0, 1.0),
        (0.0, 1.0, 1.0),
        (0.0, -0.5, 2.0**-126),  # the results are subnormal, and half of them are ties
        (0.0, 1.5, 1.0),
        (0.0, 0.1, 1.0),
        (0.0, 1 + 2.0**-24 + 2.0**-52, 1.0),  # the product is rounded
        (-1.0, 1.0, 2.0**24),
        (-0.75, 1.0, 2.0**24),  # enough to leave a power of two
        (2.0**-54, 1.5, 1.0),  # the sum is rounded
        (-1.25 * 2.0**-52, 1.5, 1.0),
        (2.0**-52, 1.5, 1.0),  # and here only from 2 on
        (3 * 2.0**-53, 1.5, 1.0),
        (0.5, 0.25, 2.0**-23),
    ],
)
def test_a_line_rounds_as_the_true_value_does(level, slope, least):
    largest_rest = Fraction(abs(level + slope * least)) / 2**57
    for sign, rests in ((1, [1]), (-1, [-1]), (0, [0]), (None, [-1, 1])):
        assert_keeps_its_word(
            Line(level, slope, sign, least),
            least,
            lambda x, rests=rests: [Fraction(level) + Fraction(slope) * x + k * largest_rest for k in rests],
        )


@pytest.mark.parametrize(("top", "bottom"), [(11, 48), (-(2**24) + 1, 2**24 - 3), (5, 3)])
def test_a_proportion_rounds_as_the_true_value_does(top, bottom):
    assert_keeps_its_word(Proportion(top, bottom), 1.0, lambda x: [x * top / bottom])


@pytest.mark.parametrize("least", [2.0**-80, 2.0**-76, 2.0**-75, 2.0**-3])
def test_a_polynomial_is_taken_for_zero_only_where_it_rounds_to_that(least):
    for stride in (1, 2):
        shape = Polynomial(2, stride, [1.0, -0.5], 4 * least**2)
        assert_keeps_its_word(shape, least, lambda x, stride=stride: [x**2 * (1 - x**stride / 2)])


@pytest.mark.parametrize(
    ("formula", "start", "truth"),
    [
        ("1.5*sin(x)", 2.0**-40, lambda x: x * 3 / 2 - x**3 / 4),  # ties, which the series' sign breaks
        ("1.5*sin(x)", -(2.0**-40), lambda x: x * 3 / 2 - x**3 / 4),
        ("1.5*expm1(x)", -(2.0**-70), lambda x: x * 3 / 2 + x**2 * 3 / 4),
        ("1.5*x+x**2", 2.0**-47, lambda x: x * 3 / 2 + x**2),
        ("1.5*x+1e-30", 1.0, lambda x: x * 3 / 2 + Fraction(1e-30)),
        ("x*16777217/16777219", 1.0, lambda x: x * 16777217 / 16777219),
        ("x*floor(x/3)", 2.0, lambda x: x * (x // 3)),
        ("x*floor(x/3)", -4.0, lambda x: x * (x // 3)),
        ("exp(-x)*1e300*1e300", 2.0**12, lambda x: Fraction(0)),
    ],
)
def test_a_crowd_of_inputs_is_rounded_correctly(formula, start, truth):
    x = np.float32(start) * (1 + np.arange(256, dtype=np.float32) * np.float32(32001 / 2**23))
    for rounding in ROUNDINGS[1:3]:
        (found,) = evaluate((actcli.function(formula).definition.tree,), x, (Goal(rounding),))
        assert found[::15].tolist() == [nearest(truth(Fraction(u)), rounding) for u in x[::15].tolist()]


@pytest.mark.parametrize(("lo", "hi"), [(-1.9, 1.9), (1.0, 3.0), (-3.0, -1.0), (-0.9, 0.0), (0.0, 0.9)])
def test_a_crowd_over_several_binades_shares_no_approximation(lo, hi):
    x = np.linspace(lo, hi, 300, dtype=np.float32)
    (found,) = evaluate((actcli.function("(abs(x)>2.5)+(x>0.3)+(x<-0.3)/2").definition.tree,), x)
    assert np.array_equal(found, 1.0 * (abs(x) > 2.5) + (x > 0.3) + (x < -0.3) / 2)
