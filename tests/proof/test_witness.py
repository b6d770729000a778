"""A witness's digits, and the two inputs with one output."""

from decimal import Decimal
from fractions import Fraction

import mpmath
import mpmath as mp
import pytest
from flint import arb

from actcli.formula.rigorous.balls import working_precision
from actcli.proof.budget import Budget
from actcli.proof.witness import _best_triple, _written, same_output
from actcli.results.checks import Witness
from tests.trees import tree


@pytest.mark.parametrize("sign", [1, -1])
def test_a_triple_needs_balls_that_do_not_overlap(sign):
    def triple(*radii):
        return _best_triple({x: sign * arb(y, r) for x, (y, r) in enumerate(zip((0, 1, 0), radii))})

    with working_precision():
        assert triple(0.4, 0.4, 0.4) == (0, 1, 2)
        assert triple(1.1, 0, 0) is triple(0, 1.1, 0) is triple(0, 0, 1.1) is None


def written(formula, *xs):
    with working_precision():
        return list(_written(tree(formula), tuple(map(Fraction, xs)), Budget(1)).values())


def test_every_digit_is_right_however_many_bits_cancel():
    for size in range(215, 240):  # the first precision that is tried leaves 74 to 39 bits
        for x, y in zip(
            (-1, 0, 2), written(f"cosh(x) + exp({size}) - exp({size}) + 1/3", -1, 0, 2), strict=True
        ):
            assert abs(mp.mpf(str(y)) - mp.cosh(x) - mp.mpf(1) / 3) < 1e-16, size


@pytest.mark.parametrize("xs", [("-1e-20", 0, 1), (-1, 0, "1e-20")])
def test_there_are_digits_enough_to_tell_the_middle_from_either_side(xs):
    a, b, c = written("1/3 + x*x", *xs)
    assert a > b < c


def witness(*xs):
    return Witness(tuple(map(Decimal, xs)), ())


@pytest.mark.parametrize("xs", [(-1, 0, 3), (-3, 0, 1), (-1, 0.5, 1.2), (-9, -0.5, 1)])
def test_the_same_output_lies_on_the_other_side_of_the_turn(xs):
    found = same_output(tree("2 + x*x"), witness(*xs))
    assert (*found.x, found.y) == pytest.approx((-1, 1, 3), rel=1e-12)


@pytest.mark.parametrize("jump", ["2", "1e-9"])
def test_no_same_output_where_a_jump_skips_it(jump):
    assert same_output(tree(f"x*x + {jump}*(x > 1 - 1e-10)"), witness(-1, 0, 3)) is None


def test_a_rise_that_is_too_shallow_at_the_turn_is_shown_near_zero(run):
    (check,) = run("check-monotonic", "where(x>5000,0,tanh(x))", "--format", "json").json()
    a, b, c = (mpmath.tanh(x) if x <= 5000 else 0 for x in check["witness"]["x"])
    assert check["verdict"] == "non-monotonic" and a < b > c
