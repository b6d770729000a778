"""The last resort, and the sums that lose nothing."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb

from actcli.formula.floats.formats import FLOAT32, FLOAT64, FORMATS
from actcli.formula.floats.settle import settle, settle_each, to_floats
from actcli.formula.floats.sums import exact_product, exact_sum, to_odd
from actcli.formula.rigorous.balls import to_ball, working_precision
from tests.formula.floats.rounding import nearest
from tests.trees import tree

TWO = Fraction(2)


@pytest.mark.parametrize(
    "rounding", [FLOAT64, FLOAT32, FORMATS["bfloat16"]], ids=lambda rounding: rounding.name
)
def test_a_ball_beside_a_tie_is_rounded_once(rounding):
    half, least = TWO**-rounding.digits, TWO**rounding.least_exponent
    overflow = (Fraction(rounding.largest) + TWO ** math.frexp(rounding.largest)[1]) / 2
    ties = [1 + half, 1 + 3 * half, least / 2, least * 3 / 2, least * (2**rounding.digits - 3) / 2, overflow]
    values = [sign * tie * (1 + side * TWO**-70) for tie in ties for sign in (1, -1) for side in (-1, 0, 1)]
    with working_precision():
        assert to_floats(list(map(to_ball, values)), rounding) == [
            nearest(value, rounding) for value in values
        ]


def test_a_ball_that_is_too_wide_gives_no_value():
    with working_precision():
        assert to_floats([arb(1, 1e-14), arb("nan"), arb(0, 1e-300)], None) == [None] * 3
        assert to_floats([arb(1 + 2.0**-24, 1e-30)], FLOAT32) == [None]
        beyond, *unsure = to_floats([arb(1000, 1), arb(0, 1000), arb(464, 1)], FORMATS["float8_e4m3fn"])
    assert math.isnan(beyond) and unsure == [None, None]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_term_below_every_precision_breaks_a_tie_either_way(sign):
    for formula, x, expected in (("x+1+exp(-x)", 2**24, 2**24 + 2), ("x+1-exp(-x)", 2**24 + 2, 2**24 + 2)):
        assert settle(sign * tree(formula), float(x), FLOAT32) == sign * expected


def test_what_only_algebra_settles():
    one = "(sin(x)**2+cos(x)**2)"
    assert settle(tree(f"floor({one})"), 3.0) == 1
    assert settle(tree(f"x+{one}"), 2.0**24 + 2, FLOAT32) == 2**24 + 4
    assert math.isnan(settle(tree(f"1/({one}-1)"), 3.0))
    assert settle_each(tree(f"x+floor({one})"), [3.0, 5.0], less=[1.0, 0.5]) == [3, 5.5]
    assert settle_each(tree("1+x"), [1e-300, 2.0], less=[1.0, 1.0]) == [1e-300, 2]


def test_sums_and_products_lose_nothing():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 50)) * 10.0 ** rng.integers(-9, 9, (2, 50))
    rows = np.array([a, b, *exact_sum(a, b), *exact_product(a, b)]).T
    for u, v, total, lost, product, product_lost in (map(Fraction, row) for row in rows):
        assert (total + lost, product + product_lost) == (u + v, u * v)


@pytest.mark.parametrize("sign", [1, -1])
def test_rounding_to_odd(sign):
    steps, errors = np.array([2, 2, 2, 3, 3, 3]), np.array([-1, 0, 1, -1, 0, 1]) * 1e-30
    found = to_odd(sign * (1 + steps * 2.0**-52), sign * errors)
    assert ((sign * found - 1) * 2**52).tolist() == [1, 2, 3, 3, 3, 3]
