import json
import math
import random
import re
from fractions import Fraction
from itertools import pairwise

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.compute.values import Precision, kernel
from actcli.formula.floats.formats import FORMATS
from actcli.formula.tree import ZERO, X, const, node
from actcli.proof.bounds.audit import audited
from actcli.proof.bounds.distance import distance
from actcli.proof.bounds.levels import stays_within
from actcli.proof.bounds.rounding import rounding_error
from actcli.proof.bounds.search import Search
from actcli.proof.bounds.values import Supremum
from actcli.proof.budget import Budget
from actcli.proof.points import Point
from tests.conftest import DATA

INF = math.inf
PROBLEMS = json.loads((DATA / "error-bounds.json").read_text())


def tree(text):
    return actcli.function(text).definition.exact_tree()


def supremum(text, lo=-INF, hi=INF, seconds=1):
    ends = (Point.at(end if math.isinf(end) else Fraction(end)) for end in (lo, hi))
    return Search(Budget(seconds)).over(tree(text), *ends)


@pytest.mark.parametrize("problem", PROBLEMS, ids=[problem["about"] for problem in PROBLEMS])
def test_certified_maxima(problem):
    found = actcli.compare(problem["function"], against=problem["against"], range=problem["range"])
    assert getattr(found, problem["column"]) == pytest.approx(problem["value"], rel=1e-12, abs=0)
    assert not found.unproved


@pytest.mark.parametrize(
    ("text", "lo", "hi", "value", "at", "attained"),
    [
        ("x*exp(-x)", -INF, INF, 1 / math.e, 1, True),
        ("tanh(x)", -INF, INF, 1, INF, False),
        ("-1/log(x)", 2, INF, 0, INF, False),
        ("sin(x)/x", -9, 9, 1, 0, False),
        ("x-floor(x)", 0.5, 1.5, 1, 1, False),
        ("where(x==3,7,tanh(x))", -INF, INF, 7, 3, True),
        ("-(x*x-2)**2", 0, INF, 0, 2**0.5, True),
        ("sqrt(1-x*x)+x", -INF, INF, 2**0.5, 0.5**0.5, True),
        ("1/(x-1)", -INF, INF, INF, 1, False),
        ("sin(x)+cos(x)", -INF, INF, 2**0.5, math.pi / 4, True),
        ("tanh(x)*sin(x)", 0, INF, 1, INF, False),
        ("log(x)*sin(x)", 1, INF, INF, INF, False),
        ("exp(-1e12*(x-1234.5)**2)", -INF, INF, 1, 1234.5, True),
        ("x-floor(64*x)/64-x*x/100", 0.01, 1.5, 1 / 64 - 1 / 409600, 1 / 64, False),
    ],
)
def test_suprema(text, lo, hi, value, at, attained):
    found = supremum(text, lo, hi)
    assert (found.value, found.at) == pytest.approx((value, at), rel=1e-13, abs=0)
    assert (found.attained, found.proved) == (attained, True)


def test_without_budget_the_value_is_reached_and_unproved():
    found = supremum("sin(x)+sin(sqrt(2)*x)", seconds=0.02)
    assert not found.proved
    assert found.value == pytest.approx(math.sin(found.at) + math.sin(2**0.5 * found.at), rel=1e-9)


@pytest.mark.parametrize(
    ("value", "at", "attained"), [(0.3, Fraction(1), True), (0.5, Fraction(1), False), (0, Fraction(0), True)]
)
def test_the_audit_withdraws_a_false_proof(value, at, attained):
    claim = Supremum(value=value, where=Point.at(at), attained=attained, proved=True)
    found = audited(claim, tree("x*exp(-x)"), -INF, INF)
    assert not found.proved and found.value == pytest.approx(1 / math.e, rel=1e-4)


def test_a_level_is_passed_by_a_narrow_peak_and_by_a_hole():
    ends = Fraction(1), Fraction(2)
    peak = tree("exp(-1e9*(x-1.3)**2)")
    assert [stays_within(peak, *ends, level) for level in (0.999, 1.001)] == [False, True]
    assert not stays_within(tree("(x-1.5)/(x-1.5)"), *ends, 9)


FUNCTIONS = {
    "tanh": mp.tanh,
    "sin": mp.sin,
    "atan": mp.atan,
    "erf": mp.erf,
    "abs": abs,
    "relu": lambda u: max(u, 0),
    "softplus": lambda u: mp.log1p(mp.exp(u)),
    "gaussian": lambda u: mp.exp(-u * u),
}


def formula(chance, depth):
    if not depth:
        return f"({chance.randint(-8, 8) / 4 or 1}*x+{chance.randint(-8, 8) / 4})"
    a, b = formula(chance, depth - 1), formula(chance, chance.randrange(depth))
    call = f"{chance.choice(list(FUNCTIONS))}({a})"
    return chance.choice([call, f"({call}+{b})", f"({call}*{b})", f"max({call},{b})", f"({call}/(1+{b}**2))"])


def in_mpmath(text):
    code = compile(text, "", "eval")
    return lambda x: eval(code, FUNCTIONS | {"x": mp.mpf(x)})


def greatest(function, lo, hi):
    """By a grid, and then a zoom on each of its highest points."""
    step = mp.mpf(hi - lo) / 120
    heights = []
    for x in sorted((lo + step * i for i in range(121)), key=function)[-3:]:
        for halvings in range(1, 50):
            x = max((min(max(x + side * step / 2**halvings, lo), hi) for side in (0, -1, 1)), key=function)
        heights.append(function(x))
    return max(heights)


@pytest.mark.parametrize("seed", range(16))
def test_random_formulas_against_mpmath(seed):
    text = formula(random.Random(seed), 2)
    found, function = supremum(text, -4, 3), in_mpmath(text)
    with mp.workdps(25):
        assert found.proved, text
        assert found.value == pytest.approx(float(function(found.at)), rel=1e-12, abs=1e-14), text
        assert greatest(function, -4, 3) <= found.value + 1e-12 * abs(found.value) + 1e-20, text


@pytest.mark.parametrize("seed", range(16))
def test_the_bound_on_rounding_holds(seed):
    chance = random.Random(seed)
    text, lo = formula(chance, 2), chance.choice([-1, 1]) * 2.0 ** chance.randint(-12, 4)
    function, x = actcli.function(text).definition, np.linspace(lo, lo + abs(lo) / 4, 40, dtype=np.float32)
    bound = rounding_error(function.typed, Fraction(float(x[0])), Fraction(float(x[-1])))
    with mp.workdps(25):
        outputs = kernel(function, Precision(FORMATS["float32"]))(x).tolist()
        assert max(abs(y - in_mpmath(text)(point)) for point, y in zip(x.tolist(), outputs)) <= bound, text


def test_a_range_that_swings_ever_wider_is_proved_unbounded():
    found = actcli.describe("log(1+x**2)*sin(x)")
    assert (found.min, found.max) == (-INF, INF) and not {"min", "max"} & set(found.unproved)


@pytest.mark.parametrize("peak", ["exp(-1e20*(x-1234.5678)**2)", "1/(1+1e20*(x-1234.5678)**2)"])
@pytest.mark.parametrize("spelling", ["silu(x)", "x/(1+exp(-x))"])
def test_a_narrow_peak_on_top_of_the_reference(peak, spelling):
    found = actcli.compare(f"{spelling}+{peak}", against="silu")
    assert (found.max_abs_error, found.at, found.unproved) == (1, pytest.approx(1234.5678, rel=1e-14), ())


def test_an_error_too_small_for_a_float_is_proved():
    assert actcli.compare("tanh", against="1", range=(1000, 2000)).require(tolerance=1e-300).at == 1000


def test_a_hole_that_a_zero_hides_in_a_staircase_is_not_a_proved_zero():
    found = actcli.compare("0*sqrt(1e6-floor(x)**2)", against="0", budget=0.3)
    assert found.max_abs_error == INF or "max_abs_error" in found.unproved


def test_a_peak_beyond_every_float_is_not_a_proved_zero():
    found = supremum("exp(-(log(1+x)-800)**2)", 0, INF, seconds=5)
    assert found.value == pytest.approx(1) or not found.proved


EIGEN_TANH = re.sub(r"clip\([^)]*\)", "x", PROBLEMS[2]["function"])


def test_the_relative_error_of_a_rational_is_proved_at_the_default_budget():
    found = actcli.compare(EIGEN_TANH, against="tanh", range=(-7.9053111, 7.9053111))
    with mp.workdps(30):
        ratio = in_mpmath(f"abs(({EIGEN_TANH})/tanh(x) - 1)")
        expected = greatest(lambda x: ratio(x + mp.mpf(10) ** -20), 0, 7.9)
    assert not found.unproved and found.max_rel_error == pytest.approx(float(expected), rel=1e-8)


@pytest.mark.parametrize(
    ("function", "against", "error"),
    [
        ("x**3*(0.3286-0.0936*x*x)", "tanhshrink", 1 - 3 * 0.3286),
        ("(x-0.1)**3*(0.164-0.005*(x-0.1)**2)", "x-0.1-sin(x-0.1)", 1 - 6 * 0.164),
    ],
)
def test_a_relative_error_that_is_largest_at_a_shared_triple_zero(function, against, error):
    found = actcli.compare(function, against=against, range=(-0.9, 0.9))
    assert found.max_rel_error == pytest.approx(error, rel=1e-11) and not found.unproved


def test_a_table_of_many_segments_is_proved_at_the_default_budget():
    """Each segment is a chord of x**2, and so is off by a quarter of its width squared."""
    edges, table = [Fraction(k * (k + 256), 512) for k in range(257)], ZERO
    for lo, hi in reversed(list(pairwise(edges))):
        chord = (lo + hi) * X - lo * hi
        table = node("select", X, const(hi), chord, table, table) if table.varies else chord
    found = distance(table, X**2, edges[1], edges[-1], 5)
    assert found.absolute.value == (edges[-1] - edges[-2]) ** 2 / 4
    assert found.absolute.proved and found.relative.proved


def test_a_range_that_holds_no_other_float():
    found = actcli.compare("x", against="1e22", range=(10**22, 10**22 + 1))
    assert (found.max_abs_error, found.unproved) == (1, ())
