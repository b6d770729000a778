import math
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.formula.derivative import derivative
from actcli.formula.floats.brackets import Bracketed, _hull, _named
from actcli.formula.floats.formats import AT_LEAST_FLOAT32, FORMATS
from actcli.formula.floats.stepwise import Stepwise
from actcli.formula.tree import ONE, ZERO, X, const, node
from tests import reference
from tests.formula.floats.rounding import nearest

FLOAT64, FLOAT32, FLOAT16 = (FORMATS[name] for name in ("float64", "float32", "float16"))
RANDOM = np.random.default_rng(0).normal(0, 3, 300)


def stepwise(tree, x, dtype=FLOAT32, inner=None):
    return Stepwise((tree,), dtype, inner)(np.array(x, dtype.storage))[0].tolist()


def test_an_inner_dtype_rounds_the_steps_and_the_dtype_only_the_ends(run):
    x = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    options = "--dtype", "float16", "--inner-dtype", "float32", "--range", 0, "inf"
    run("eval", "0.1*x*x/(1+x*x)", *options, "--all-values", "-o", "y.npy")
    assert np.array_equal(np.load("y.npy"), (np.float32(0.1) * x * x / (1 + x * x)).astype(np.float16))


def test_a_step_converts_its_operands_to_its_own_format():
    x, tenth = RANDOM.astype(np.float32), Fraction(1, 10)
    promoted = node("mul", X, node("const", value=tenth, format="float64"), format="float64")
    assert stepwise(promoted, x) == (x.astype(float) * 0.1).astype(np.float32).tolist()
    assert stepwise(node("mul", X, const(tenth)), x) == (x * np.float32(0.1)).tolist()
    assert stepwise(node("add", promoted, X), x) == ((x.astype(float) * 0.1).astype(np.float32) + x).tolist()
    assert stepwise(node("cast", X, format="float16"), x) == x.astype(np.float16).tolist()


def test_at_least_float32_follows_only_a_wider_format():
    tree = node("add", node("add", X, ONE, format=AT_LEAST_FLOAT32), const(-1), format=AT_LEAST_FLOAT32)
    assert stepwise(tree, [2**-20], FLOAT16) == [2**-20]
    assert stepwise(tree, [2**-40], FLOAT32) == [0]
    assert stepwise(tree, [2**-40], FLOAT64) == [2**-40]


@pytest.mark.parametrize("rounding", [FLOAT64, FLOAT32, FLOAT16], ids=lambda rounding: rounding.name)
def test_fma_rounds_once(rounding):
    half = 2.0 ** -(rounding.digits // 2 + 1)
    edges = [1 + half, 1 + 2 * half, 1 + 3 * 2.0 ** (1 - rounding.digits), rounding.largest**0.5 * 1.2, 0.0]
    x = rounding.round(np.array([*RANDOM, *edges, *(RANDOM[:20] * 2.0 ** (rounding.least_exponent / 2))]))
    for addend in (-1.0, 2.0**rounding.least_exponent, -(2.0**rounding.least_exponent), -rounding.largest):
        found = stepwise(node("fma", X, X, const(Fraction(addend))), x, rounding)
        assert found == [nearest(Fraction(u) ** 2 + Fraction(addend), rounding) for u in x]


def test_fma_is_not_misled_by_a_product_that_is_a_tie():
    tiny = const(Fraction(2) ** -120)
    assert stepwise(node("fma", X, const(3), tiny), [2**23 + 3]) == [3 * (2**23 + 3) + 1]
    assert stepwise(node("fma", X, const(3), -tiny), [2**23 + 1]) == [3 * (2**23 + 1) - 1]
    assert stepwise(node("fma", X, const(3), tiny), [2**52 + 3], FLOAT64) == [3 * (2**52 + 3) + 1]


def test_slopes_of_cast_and_fma():
    tree = node("cast", node("fma", X, X, node("mul", const(3), X)), format="float32")
    assert stepwise(derivative(tree), [1, 2]) == [5, 7]


@pytest.mark.parametrize("rounding", [FLOAT64, FLOAT32], ids=lambda rounding: rounding.name)
@pytest.mark.parametrize("exponent", [2, 3, 5, -1, 1.5])
def test_powers_round_once(rounding, exponent):
    x = rounding.round(np.array([*abs(RANDOM), 1.11555, 257, 259, 208067, 1e-14]))
    with mp.workprec(400):
        expected = [nearest(mp.mpf(u) ** exponent, rounding) for u in x]
    assert stepwise(node("pow", X, const(Fraction(exponent))), x, rounding) == expected


def test_what_a_comparison_with_nan_takes():
    ratio, branches = node("div", X, X), (const(3), const(4), const(5))
    assert math.isnan(stepwise(node("select", ratio, ONE, *branches), [0])[0])
    assert [stepwise(node("select", ratio, ONE, *branches, value=k), [0])[0] for k in range(3)] == [3, 4, 5]
    assert stepwise(node("select", ratio, ZERO, ZERO, ZERO, ratio, value="number"), [0, 2]) == [0, 1]
    assert stepwise(node("select", X, ZERO, *branches, value="sign"), [-0.0, 0.0]) == [3, 5]


def test_poles_of_named_functions_are_infinite():
    found = [actcli.function(name)(0, dtype="float32") for name in ("log", "log2", "rsqrt")]
    assert found == [-math.inf, -math.inf, math.inf]


@pytest.mark.parametrize(("start", "stop"), [(-5, 5), (-9, -2), (0, 3), (2**23 - 2, 2**23 + 2), (-4, 0)])
def test_a_block_lists_consecutive_values(start, stop):
    assert [FLOAT32.rank(x) for x in FLOAT32.block(start, stop).tolist()] == list(range(start, stop))


@pytest.mark.parametrize(
    ("name", "starts"),
    [
        ("gelu", [2e-42, -3e-39, 2e-38, -1e-30, 1e-12, 1e-3, 0.2, -20, 40, 1e30]),
        ("tanhshrink", [1e-40, 3e-15, -1e-9, 0.01, 0.1, 1000, 2e7, -2e7, 5e7, 1e8, -1e30]),
        ("sigmoid", [1e-20, -2e-7, 0.05, -90, -3000, 50]),
        ("softshrink", [0.3, 0.7, 1e7, -1e7, 2e7]),
        ("hardswish", [1e-39, -1e-39, 1e-5]),
        ("rrelu", [-1e-40, -0.7, -3e20]),
        ("exp", [1e-9, 80, 3000, -3000]),
    ],
)
def test_neighbouring_float32_values_round_correctly_without_arb(monkeypatch, name, starts):
    """Near 0 and far out, these cancel or are ties at every other input."""
    steps = Stepwise((actcli.function(name).definition.typed,), FLOAT32)
    for start in starts:
        rank = FLOAT32.rank(float(np.float32(start)))
        x = FLOAT32.block(rank, rank + 300)
        with monkeypatch.context() as patch:
            steps(x)  # which proves the local approximation
            patch.setattr("actcli.formula.floats.settle.balls_at", None)
            found = steps(x)[0]
        with mp.workprec(500):
            points = [mp.mpf(float(u)) for u in x[:12]]
            if name == "rrelu":
                truths = [Fraction(float(u)) * Fraction(11, 48) for u in points]
            elif name == "tanhshrink" and abs(start) > 100:  # |tanh| is below 1, by however little
                truths = [u - mp.sign(u) * (1 - mp.mpf(2) ** -200) for u in points]
            else:
                truths = [mp.mpf(reference.CATALOGUE[name](u)) for u in points]
            assert found[:12].tolist() == [nearest(truth, FLOAT32) for truth in truths], start


@pytest.mark.parametrize(
    "formula",
    [
        "0.5*x*(1+erf(x/sqrt(2)))",
        "x*tanh(log(1+exp(x)))",
        "x if x > 0 else exp(x)-1",
        "exp(x)/(1+exp(x))",
        "tanh(1/(exp(x)-1)**1)",
        "1/(1+(1/(exp(x)-1))*(1/(exp(x)-1)))",
        "tanh(x) < 1",
        "cos(exp(x))",
        "cosh(1e30*(exp(x)-exp(x)))",  # a wide bracket, around the foot of a valley
        "gelu(1e15*(exp(x)-exp(x)))",
        "(1e15*(exp(x)-exp(x)))**2",
        "abs(exp(x)-exp(x))",
        "floor(1e15*exp(x))%2",
        "log(x)",
    ],
)
def test_brackets_change_no_result(formula):
    typed = (actcli.function(formula).definition.typed,)
    mixed = np.float32([*RANDOM, 0, 1e-17, 3e-16, -1e-9, 18.5, 19.1, 36.5, -5.8, 800, -800])
    for x in (mixed, *(FLOAT32.block(rank, rank + 260) for rank in (2**24, -(2**30), 2**30 + 2**29))):
        found, expected = (kind(typed, FLOAT32, FLOAT64)(x)[0] for kind in (Bracketed, Stepwise))
        assert np.array_equal(found, expected, equal_nan=True)


@pytest.mark.parametrize(
    ("op", "first", "second"),
    [("div", (1, 1), (-1, 1)), ("div", (-1, 1), (0, 0)), ("mul", (-1, 1), (math.inf, math.inf))],
)
def test_a_bracket_claims_nothing_where_a_pole_or_nan_may_lie_inside(op, first, second):
    operands = [[np.float64([end]) for end in dict.fromkeys(ends)] for ends in (first, second)]
    with np.errstate(all="ignore"):
        corners = [a / b if op == "div" else a * b for a in operands[0] for b in operands[1]]
        assert np.isnan(_hull(node(op, X, X), corners, operands)).any()


def test_a_bracket_claims_nothing_where_a_named_function_has_no_bound():
    with np.errstate(all="ignore"):
        assert np.isnan(_named(actcli.function("floor(x/3*3)").definition.tree, np.ones(1))).any()


def test_brackets_take_an_empty_block():
    assert Bracketed((node("exp", X),), FLOAT32, FLOAT64)(np.float32([]))[0].size == 0


def test_powers_of_zeros_and_infinities_are_those_of_c():
    x = [-math.inf, -2.0, 0.0, math.inf]
    for exponent, expected in ((0.5, [math.inf, math.nan, 0, math.inf]), (-1, [0, -0.5, math.inf, 0])):
        found = stepwise(node("pow", X, const(Fraction(exponent))), x)
        assert np.array_equal(found, expected, equal_nan=True)


def test_fma_of_doubles_past_the_range_of_their_product():
    def fma(x, factor, addend):
        return stepwise(node("fma", X, const(Fraction(factor)), const(Fraction(addend))), x, FLOAT64)

    top = 2.0**1023
    assert fma([top, -top, math.inf], 2.5, -1.5 * top) == [top, -math.inf, math.inf]
    assert fma([top], 3, 1) == [math.inf]
