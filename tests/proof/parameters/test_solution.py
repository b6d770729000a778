import json
import math
import random
import re
from pathlib import Path

import mpmath as mp
import numpy as np
import pytest

import actcli
from tests.conftest import DATA

INF = math.inf
FAMILIES = json.loads((DATA / "parametric-families.json").read_text())


def least(slope, start):
    """The least value of a slope, from mpmath."""
    with mp.workdps(30):
        return float(slope(mp.findroot(lambda x: mp.diff(slope, x), start)))


def silu_slope(x):
    return (1 + x - x / (1 + mp.exp(-x))) / (1 + mp.exp(-x))


def as_text(found):
    return " ".join(
        f"{'[' if left else '('}{float(lo):.11g},{float(hi):.11g}{']' if right else ')'}"
        for (lo, hi), (left, right) in zip(found.values, found.included)
    )


@pytest.mark.parametrize(
    ("formula", "never_falls", "increasing"),
    [
        ("x+a*tanh(x)", "[-1,inf)", "[-1,inf)"),
        ("x+a*x*exp(-x**2)", f"[-1,{math.exp(1.5) / 2:.11g}]", None),
        ("x**3+a*x**2+x", f"[{-(3**0.5):.11g},{3**0.5:.11g}]", None),
        ("mish(x)+a*tanh(x)", "", None),
        ("x+a*abs(x)", "[-1,1]", "(-1,1)"),
        ("max(x,a*x)", "[0,inf)", "(0,inf)"),
        ("where(x>1,x,a)", "(-inf,1]", ""),
        ("where(x>a,x,0)", "[0,inf)", ""),
        ("x+a*(x%1)", "[-1,0]", "(-1,0]"),
        ("x+a*sin(x)", "[-1,1]", None),
        ("x+sin(a*x)", "[-1,1]", None),
        ("x/a+sin(x)", "(0,1]", None),
        ("x+exp(a)*cos(x)", "(-inf,0]", None),
        ("x+sqrt(a)*tanh(x)", "[0,inf)", None),
        ("x*sigmoid(a*x)", "[0,0]", None),
        ("(x+a*tanh(x))/(1+a)", "(-1,inf)", None),
        ("celu(x, a)", "(-inf,0) (0,inf)", "(-inf,0) (0,inf)"),
        ("softplus(x, beta=a)", "(0,inf)", None),
        ("relu(x-a)", "(-inf,inf)", ""),
        ("a*log(x)", "", None),
        ("clip(x,0,a)", "(-inf,inf)", ""),
        ("hardshrink(x, a)", "[0,inf)", "[0,0]"),
        ("x/(a+abs(x))", "(0,inf)", None),
        ("x/sqrt(1+a*x*x)", "[0,inf)", None),
        ("(x+sqrt(x*x+a))/2", "[0,inf)", "(0,inf)"),
        ("x+sqrt(a*x*x)", "[0,1]", "[0,1)"),
        ("where(x<1,x,where(x<a,1,x-1))", "[2,inf)", ""),
        # periodic on one side only
        ("where(x>0,x,a*(sin(x)-cos(x)))", "[0,0]", ""),
        ("where(x>5000,x+9,x+a*sin(x))", "[-1,1]", "[-1,1]"),
        ("x+a*abs(sin(relu(x)))", "[-1,1]", None),
        ("x+a*floor(relu(x))", "[0,inf)", None),
        # a wave on a slope that is not periodic
        ("x+tanh(x)+a*sin(x)", "[-1,1]", None),
        ("softplus(x)+a*sin(x)", "[0,0]", "[0,0]"),
        ("x+a*x*sin(x)", "[0,0]", None),
        ("x+softsign(x)+a*cos(2*x)", "[-0.5,0.5]", None),
        ("floor(x)+x+a*tanh(x)", "[-1,inf)", None),
        ("max(x%1,a*(x%1))", "", None),
        # a factor that is 0 at a value with no closed form
        ("(a*a-2)*tanh(x)", f"(-inf,{-(2**0.5):.11g}] [{2**0.5:.11g},inf)", None),
        ("max(x,(a*a-2)*x)", f"(-inf,{-(2**0.5):.11g}] [{2**0.5:.11g},inf)", None),
        ("sqrt(x**2+a**2)+x", "(-inf,inf)", "(-inf,0) (0,inf)"),
        ("sqrt(x**2+4/(a*a))+x", "(-inf,0) (0,inf)", None),
        ("log(a+exp(x))", "[0,inf)", None),
        ("1/(1+a*exp(-2*x))", "[0,inf)", "(0,inf)"),
    ],
)
def test_sets(formula, never_falls, increasing):
    for expect, expected in (("non-decreasing", never_falls), ("increasing", increasing)):
        if expected is not None:
            found = actcli.check_monotonic(formula, solve="a", expect=expect)
            assert (found.proved, as_text(found)) == (True, expected)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family["name"])
def test_families_from_the_literature(family):
    found = actcli.check_monotonic(family["formula"], solve="a")
    assert found.proved or not family["in_class"]
    if found.proved:
        expected = re.findall(r"([\[(])(\S+), (\S+?)([])])", family["never_falls"])
        assert list(found.values) == [
            pytest.approx((float(lo), float(hi)), 1e-14) for _, lo, hi, _ in expected
        ]
        assert list(found.included) == [(left == "[", right == "]") for left, _, _, right in expected]


@pytest.mark.parametrize("formula", ["gelu(x)+a*x", "gelu(x)-a*x", "x+3*a*sin(x)", "x**3+a*x**2+x"])
def test_every_printed_end_passes(run, formula):
    def solved(*options):
        return run("check-monotonic", formula, "--solve", "a", *options)

    solved("-o", "set.tex")
    texts = [solved().out, Path("set.tex").read_text(), solved("--format", "json").out]
    texts += [solved("--format", "csv", *digits).out for digits in ((), ("--digits", 4), ("--digits", 9))]
    for text in texts:
        ends = set(re.findall(r"-?\d\.\d+", text))
        assert ends
        for end in ends:
            assert actcli.check_monotonic(formula, set={"a": end}).meets("non-decreasing"), end


def test_an_exact_end_stays_exact():
    found = actcli.check_monotonic("x+10*a*sin(x)", solve="a")
    assert found.values == ((-0.1, 0.1),) and "-0.1 ≤ a ≤ 0.1," in str(found)
    assert "a ≥ 0.12345678901234," in str(actcli.check_monotonic("(a-0.12345678901234)*x", solve="a"))


def test_a_set_too_narrow_for_12_digits():
    assert "a = 1/3," in str(actcli.check_monotonic("(3*a-1)*x*x", solve="a"))
    found = actcli.check_monotonic("1e-14*x+(3*a-1)*sin(x)", solve="a")
    lo, hi = re.search(r"(\S+) ≤ a ≤ (\S+),", str(found)).groups()
    assert (1 - 1e-14) / 3 <= float(lo) < float(hi) <= (1 + 1e-14) / 3


def test_bounds_from_near_zero_are_not_taken_for_those_of_a_whole_tail():
    """The slope of the waves comes ever closer to -1 - pi, but only far out."""
    found = actcli.check_monotonic("a*x+sin(x)+sin(pi*x)", solve="a", budget=1)
    assert all(lo >= 1 + math.pi for lo, _ in found.values)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("x+a*tanh(x)+a*a*atan(x)", {}, "No scale or shift"),
        ("a*x+sin(x)+sin(pi*x)", {"budget": 1}, "could not be bounded towards infinity"),
        ("x+a*tanh(x)", {"budget": 0.001}, "The budget ran out"),
        ("where(x>a,x,0)", {"range": (-1, 1)}, "moves the range"),
        ("x+floor(a)*tanh(x)", {}, "a alone has steps"),
        ("x+1e-400*a*tanh(x)", {}, "too large"),
        ("x+1e300*1e300*a*tanh(x)", {}, "too small"),
    ],
)
def test_the_cause_of_an_undecided_set(formula, options, words):
    found = actcli.check_monotonic(formula, solve="a", **options)
    assert not found.proved and words in found.reason
    assert ("affine" in str(found)) == (words == "No scale or shift")


def test_an_end_with_no_closed_form(run):
    outcome = run("check-monotonic", "silu(x)+a*x", "--solve", "a", "--format", "json")
    (found,) = outcome.json()
    assert found["values"] == [[pytest.approx(-least(silu_slope, -2.4), rel=1e-13), "inf"]]
    assert (outcome.status, found["parameter"], found["included"]) == (0, "a", [[True, False]])


def test_direction_range_and_other_parameters():
    assert as_text(actcli.check_monotonic("a*x+tanh(x)", solve="a", expect="decreasing")) == "(-inf,-1]"
    assert as_text(actcli.check_monotonic("x*x+a*x", solve="a", range=(-2, 5))) == "[4,inf)"
    assert as_text(actcli.check_monotonic("(a*x)**2+x", solve="a", range=(-2, 0))) == "[-0.5,0.5]"
    assert as_text(actcli.check_monotonic("cosh(a*x)", solve="a", range=(-INF, 0))) == "[0,0]"
    swept = actcli.check_monotonic("b*x+a*tanh(x)", solve="a", set={"b": [1, 2]})
    assert [as_text(solution) for solution in swept] == ["[-1,inf)", "[-2,inf)"]
    assert as_text(actcli.check_monotonic("leaky_relu", solve="negative_slope")) == "[0,inf)"


def test_a_scale_or_a_shift_moves_a_finite_range():
    def solved(formula, lo, hi, **options):
        return as_text(actcli.check_monotonic(formula, solve="a", range=(lo, hi), **options))

    turn = float(1 + mp.lambertw(1 / mp.e))  # silu falls up to -turn
    assert solved("x*sigmoid(a*x)", -2, 4) == f"[{-turn / 4:.11g},{turn / 2:.11g}]"
    assert solved("x*sigmoid(a*x)", -1, INF) == f"[0,{turn:.11g}]"
    assert solved("(x+a)**3-3*(x+a)", 0, 1) == "(-inf,-2] [1,inf)"
    assert solved("relu(x-a)", -1, 1, expect="increasing") == "(-inf,-1]"
    assert not actcli.check_monotonic("x+0*sqrt(x+a)", solve="a", range=(0, 1)).proved


def test_statuses_and_reports(run):
    def solved(formula, *more):
        return run("check-monotonic", formula, "--solve", "a", *more)

    assert "-1 < a ≤ 0" in solved("x+a*(x%1)", "--expect", "increasing").out
    assert "-1 is not included, and the end 0 is" in solved("x+a*(x%1)", "--expect", "increasing").out
    assert solved("a*x*x-x").status == 1
    undecided = solved("x+a*tanh(x)+a*a*atan(x)")
    assert undecided.status == 3 and "undecided" in undecided.out
    assert solved("x+1e-400*a*tanh(x)").status == 3
    assert solved("relu").is_refusal("'a'")
    assert solved("a*x", "--dtype", "float16").is_refusal("--dtype", "--solve")


PARTS = {
    "x": lambda x: x,
    "tanh(x)": np.tanh,
    "relu(x)": lambda x: np.maximum(x, 0),
    "abs(x-1)": lambda x: abs(x - 1),
    "(x>0)": lambda x: 1.0 * (x > 0),
    "exp(-x**2)": lambda x: np.exp(-(x**2)),
    "x**3": lambda x: x**3,
}
WEIGHTS = {"a": lambda a: a, "(1-a)": lambda a: 1 - a, "a*a": lambda a: a * a, "exp(a)": math.exp}


@pytest.mark.parametrize("seed", range(20))
def test_random_families_against_samples(seed):
    rng = random.Random(seed)
    fixed, other, weighted = rng.choices(list(PARTS), k=3)
    weight, sign = rng.choice(list(WEIGHTS)), rng.choice([1, -1])
    found = actcli.check_monotonic(
        f"x/2+{fixed}+{other}+{sign}*{weight}*{weighted}", solve="a", range=(-3, 3)
    )
    assert found.proved
    x = np.union1d(np.linspace(-3, 3, 6001), [1e-9])
    for a in np.arange(-6.13, 6, 0.25):
        y = x / 2 + PARTS[fixed](x) + PARTS[other](x) + sign * WEIGHTS[weight](a) * PARTS[weighted](x)
        assert (np.diff(y).min() > -1e-12) == any(lo <= a <= hi for lo, hi in found.values), a
