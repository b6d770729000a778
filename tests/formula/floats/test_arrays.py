"""Each rule of the error bound, given operands whose errors are large and taken to their extremes."""

import itertools
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

from actcli.formula.floats.arrays import Estimate, _Machine, estimate
from actcli.formula.floats.evaluate import Goal
from actcli.formula.floats.formats import FORMATS
from actcli.formula.normal import normal_cdf
from actcli.formula.primitives import OWN_RELATIVE_ERROR, OWN_SMALL_VALUE, PRIMITIVES
from actcli.formula.tree import ONE, PI, ZERO, X, absolute, const, node

A, B, C, D = (node(name, X) for name in ("sin", "cos", "tan", "atan"))  # only names for operands
TRUE = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b,
    "neg": lambda a: -a,
    "sigmoid": lambda a: 1 / (1 + mp.exp(-a)),
    "softplus": lambda a: mp.log1p(mp.exp(a)),
    "normal_cdf": mp.ncdf,
    "normal_pdf": mp.npdf,
}
ERRORS = [(0.0, None), (1e-6, None), (0.0, 0.01), (1e-6, 0.3)]


@pytest.fixture(autouse=True)
def enough_digits():
    with mp.workprec(200):
        yield


def true(op):
    return TRUE.get(op) or getattr(mp, op)


def operand(value, relative=0.0, absolute=None, sign=0):
    return Estimate(
        np.array([value], float), relative, None if absolute is None else np.array([absolute]), sign
    )


def step(tree, *operands):
    machine = _Machine(np.zeros(1))
    with np.errstate(all="call", call=lambda kind, _: machine.flags.add(kind)):
        return machine.step(tree, *operands)


def first(values):
    return mp.mpf(0 if values is None else float(np.ravel(values)[0]))


def bound(guess):
    return guess.relative * abs(first(guess.value)) + first(guess.absolute)


def claims_nothing(guess):
    return not mp.isfinite(first(guess.value) + bound(guess))


def extremes(guess):
    return [first(guess.value) + share * bound(guess) for share in (-1, -0.37, 0, 1)]


def assert_holds(found, function, *operands):
    for point in itertools.product(*map(extremes, operands)):
        try:
            truth = mp.mpmathify(function(*point))
        except ZeroDivisionError:
            truth = mp.nan
        is_defined = isinstance(truth, mp.mpf) and mp.isfinite(truth)
        if first(found.outside):
            assert not is_defined, point
        elif not claims_nothing(found):
            assert is_defined and found.sign * truth >= 0, point
            assert abs(truth - first(found.value)) <= bound(found) * 1.0001, (point, found)


@pytest.mark.parametrize("op", ["add", "mul", "div", "pow"])
def test_operators_bound_every_error_of_their_operands(op):
    pairs = [
        (0.1, 0.7),
        (3.3, -3.2),
        (-0.2, 2.0),
        (-1.0, 3.0),
        (40.1, 0.25),
        (0.0, 1.5),
        (0.0, -1.0),
        (1.0, 0.0),
    ]
    for (a, b), first_error, second_error in itertools.product(pairs, ERRORS, ERRORS):
        operands = operand(a, *first_error), operand(b, *second_error)
        assert_holds(step(node(op, A, B), *operands), true(op), *operands)


@pytest.mark.parametrize("name", [*PRIMITIVES, "neg", "floor"])
def test_functions_bound_every_error_of_their_operand(name):
    points = (-30.3, -7.7, -1.6, -1.0, -0.995, -0.1, 0.0, 1e-9, 0.005, 0.7, 1.0, 1.57, 4.9, 26.6)
    for value, error in itertools.product(points, ERRORS):
        a = operand(value, *error)
        assert_holds(step(node(name, A), a), true(name), a)


def test_a_floor_is_in_doubt_however_large_the_error():
    for error in (0.6, 10.0, 1e9):
        assert claims_nothing(step(node("floor", A), operand(5.5, absolute=error)))


def test_a_radius_is_an_error_of_the_input():
    (found,) = estimate((node("exp", X),), np.ones(1), np.float64(0.1))
    assert_holds(found, mp.exp, operand(1.0, absolute=0.1))
    assert bound(found) < 1


@pytest.mark.parametrize("power", range(-2, 10))
def test_whole_powers(power):
    for value, error in itertools.product((-1.3, 0.1, 1e-160, 1e160), ERRORS):
        a = operand(value, *error)
        found = step(node("pow", A, const(power)), a, Estimate(np.float64(power)))
        assert_holds(found, lambda u: u**power, a)


@pytest.mark.parametrize("power", [-3, -2, 9, 10])
def test_a_power_of_a_negative_number_is_positive_only_if_it_is_even(power):
    for sign, error in itertools.product((0, -1), (0.0, 1e-6)):
        a, b = operand(-1.3, sign=sign), Estimate(np.float64(power), error)
        assert_holds(step(node("pow", A, B), a, b), true("pow"), a, b)


def test_terms_of_one_sign_keep_the_larger_relative_error():
    for errors in ((1e-6, 1e-9), (1e-9, 1e-6), (0.0, 0.0)):
        operands = [operand(value, error, sign=1) for value, error in zip((0.1, 0.7), errors)]
        found = step(node("add", A, B), *operands)
        assert found.absolute is None and found.sign == 1
        assert_holds(found, true("add"), *operands)


def test_signs_are_known_only_where_they_follow():
    up, down, free = operand(2.0, 1e-6, sign=1), operand(-1.9, 1e-6, sign=-1), operand(-3.0, 1e-6)
    for op, a, b in itertools.product(("add", "mul", "div"), (up, down, free), (up, down, free)):
        assert_holds(step(node(op, A, B), a, b), true(op), a, b)
    for name, a in itertools.product([*PRIMITIVES, "neg", "floor"], (up, operand(0.5, sign=1), down)):
        assert_holds(step(node(name, A), a), true(name), a)
    assert step(node("mul", A, A), free, free).sign == 1


@pytest.mark.parametrize(
    ("op", "a", "b"),
    [
        ("mul", 1e-200, 1.1e-200),
        ("mul", 1e-300, 1.1e-20),
        ("mul", 1e200, 1e200),
        ("div", 1e-300, 3e20),
        ("div", 1e300, 1e-300),
        ("add", 1.7e308, 1.7e308),
        ("pow", 0.1, 320.0),
        ("pow", 10.0, 400.0),
    ],
)
def test_underflow_and_overflow_are_no_roundings(op, a, b):
    for error in ERRORS[:2]:
        operands = operand(a, *error), operand(b)
        found = step(node(op, A, B), *operands)
        assert_holds(found, true(op), *operands)
        assert np.isfinite(found.value) or not np.isfinite(found.absolute)  # or 1/inf would be a sure 0


@pytest.mark.parametrize(("name", "x"), [("exp", -740), ("exp", -800), ("erfc", 26.6), ("normal_cdf", -37.7)])
def test_a_function_that_underflows(name, x):
    assert_holds(step(node(name, A), operand(x)), true(name), operand(x))


def test_a_function_that_overflows_claims_nothing_later():
    assert not np.isfinite(step(node("exp", A), operand(800.0)).absolute)


def test_a_bound_that_underflows_stays_above_zero():
    vague = operand(0.0, absolute=1e-300)
    assert step(node("mul", A, B), vague, operand(1e-100)).absolute > 0
    assert step(node("div", A, B), vague, operand(1e100)).absolute > 0
    assert step(node("add", A, B), operand(2.3e-308, 1e-17), operand(-2.3e-308)).absolute > 0
    assert step(node("tanh", A), operand(0.0, absolute=5e-324)).absolute > 0


def test_only_an_exact_power_of_two_scales_without_rounding():
    x = np.array([0.1])
    assert all(found.exact for found in estimate((node("mul", const(4), X), node("div", X, const(4))), x))
    assert not any(found.exact for found in estimate((node("mul", const(3), X), node("div", const(4), X)), x))


@pytest.mark.parametrize("number", [np.float64, np.longdouble])
def test_constants(number):
    for value in (Fraction(1, 3), Fraction(-(2**53) - 1), Fraction(1, 10**320), Fraction(1, 10**400), None):
        (found,) = estimate((const(value) if value else PI,), np.ones(1, number))
        truth = mp.mpf(value.numerator) / value.denominator if value else mp.pi
        top, bottom = found.value.as_integer_ratio()
        assert abs(mp.mpf(top) / bottom - truth) <= bound(found) and found.sign * truth > 0
    assert claims_nothing(estimate((const(10**400),), np.ones(1, number))[0])


@pytest.mark.parametrize("branches", [(C, D, ONE), (C, C, D), (C, D, D)])
def test_a_branch_is_sure_only_where_the_comparison_is(branches):
    given = {C: operand(5.0, 1e-6), D: operand(7.0, absolute=0.1), ONE: operand(1.0)}
    taken = [given[branch] for branch in branches]
    for a, first_error, second_error in itertools.product((0.7, 1.0, 1 + 1e-7, 1.015, 2.0), ERRORS, ERRORS):
        sides = operand(a, *first_error), operand(1.0, *second_error)
        found = step(node("select", A, B, *branches), *sides, *taken)
        for side in {(u >= v) + (u > v) for u, v in itertools.product(*map(extremes, sides))}:
            assert_holds(found, lambda y: y, taken[side])
        assert not claims_nothing(found) or not (sides[0].exact and sides[1].exact)


def test_a_comparison_with_zero_minds_the_absolute_error_alone():
    rest = operand(0.0), operand(5.0), operand(6.0), operand(7.0)
    tree = node("select", A, ZERO, B, C, D)
    assert step(tree, operand(1e-300, 1e-6), *rest).exact
    assert claims_nothing(step(tree, operand(1e-300, absolute=1e-290), *rest))


def test_a_comparison_with_an_inexact_constant_is_in_doubt():
    for constant, x in ((PI, np.pi), (const(Fraction(1, 3)), 1 / 3)):
        assert claims_nothing(estimate((node("select", X, constant, ZERO, ONE, ONE),), np.array([x]))[0])


def test_only_some_choices_are_never_negative():
    least, greatest = node("select", X, ZERO, X, X, ZERO), node("select", X, ZERO, ZERO, X, X)
    floored = node("select", X, const(-2), const(-2), X, X)
    found = estimate((absolute(X), greatest, least, floored), np.array([-1.0]))
    assert [(guess.sign, guess.value[0]) for guess in found] == [(1, 1), (1, 0), (0, -1), (0, -1)]


def test_what_has_no_value_gives_none_to_what_reads_it():
    log, x = node("log", X), np.array([-1.0, 0.0, 2.0])
    guarded, compared = node("select", X, ZERO, ONE, log, log), node("select", log, ONE, ZERO, ZERO, ONE)
    trees = node("pow", log, ZERO), node("div", ONE, node("div", ONE, X)), guarded, compared, node("sqrt", X)
    assert [found.outside.tolist() for found in estimate(trees, x)] == [
        [True, True, False],
        [False, True, False],
        [False, True, False],
        [True, True, False],
        [True, False, False],
    ]


def test_a_branch_that_may_not_be_taken_makes_nothing_undefined():
    undefined = operand(np.nan)._replace(outside=np.array([True]))
    sides = operand(1.0, absolute=0.1), operand(1.05)
    assert not step(node("select", A, B, C, D, D), *sides, undefined, operand(1.0), operand(1.0)).outside


@pytest.mark.parametrize("name", PRIMITIVES)
def test_routines_are_as_good_as_the_bound_assumes(name):
    rng = np.random.default_rng(0)
    for x in (rng.uniform(-7.2, 9, 60), rng.uniform(-40, 40, 20), np.exp(rng.uniform(-40, 3, 20))):
        for point in x:
            assert_holds(step(node(name, A), operand(point)), true(name), operand(point))


@pytest.mark.parametrize("name", [name for name, primitive in PRIMITIVES.items() if primitive.own_error])
def test_own_errors_are_small_above_the_stated_value(name):
    x = np.linspace(-9, 9, 1801)
    y = PRIMITIVES[name].array(x)
    assert (PRIMITIVES[name].own_error(x, y) <= OWN_RELATIVE_ERROR * abs(y))[abs(y) >= OWN_SMALL_VALUE].all()


def test_the_normal_table_is_right_halfway_between_its_steps():
    x = np.concatenate([np.arange(-7180, -7100), np.arange(-7100, 8800, 97)]) / 1024 + 1 / 2048
    y = normal_cdf(x)
    allowed = PRIMITIVES["normal_cdf"].own_error(x, y)
    assert all(abs(mp.ncdf(point) - value) <= error for point, value, error in zip(x, y, allowed))


@pytest.mark.parametrize("count", [40, 5000])
def test_the_normal_tail_is_right_for_few_values_and_for_many(count):
    x = np.linspace(-39, -7.001, count)
    (found,) = estimate((node("normal_cdf", X),), x)
    for point, value, error in np.array([x, found.value, found.error()]).T[:: count // 40]:
        assert abs(mp.ncdf(point) - value) <= error, point


@pytest.mark.parametrize(
    ("goal", "guess", "is_doubted"),
    [
        (Goal(), operand(1.0, 4e-13), False),
        (Goal(), operand(1.0, 1.1e-12), True),
        (Goal(), operand(1.0, 3e-13, 3e-13), True),
        (Goal(), operand(0.0, absolute=1e-315), False),
        (Goal(), operand(0.0, absolute=1e-307), True),
        (Goal(), operand(np.inf, absolute=np.inf), True),
        (Goal(threshold=0.5), operand(-0.6, absolute=0.05), False),
        (Goal(threshold=0.5), operand(-0.6, absolute=0.15), True),
        (Goal(FORMATS["float32"]), operand(1 + 2**-24), False),
        (Goal(FORMATS["float32"]), operand(1 + 2**-24, 1.2e-16), True),
        (Goal(FORMATS["float32"]), operand(1 + 2**-24 + 1e-12, 1.1e-12), True),
        (Goal(FORMATS["float16"]), operand(2049 - 1e-9, absolute=1.1e-9), True),
        (Goal(FORMATS["float16"]), operand(2049 - 1e-9, absolute=1e-10), False),
        (Goal(FORMATS["float8_e4m3fn"]), operand(1000.0, absolute=1.0), False),
        (Goal(FORMATS["float8_e4m3fn"]), operand(1000.0, absolute=600.0), True),
    ],
)
def test_goals(goal, guess, is_doubted):
    with np.errstate(all="ignore"):
        assert goal.judge(guess, 1)[1].size == is_doubted
