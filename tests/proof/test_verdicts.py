import json
import math
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from itertools import pairwise

import mpmath as mp
import pytest
from flint import ctx

from actcli.formula.rigorous.asymptotics import Tail
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.taylor import taylor_enclosures
from actcli.formula.tree import X, absolute, expand, node
from actcli.frontends.formula.catalogue import ROWS
from actcli.frontends.parser import parse
from actcli.proof.verdict import prove
from tests import reference
from tests.conftest import DATA
from tests.oracle import Oracle
from tests.trees import tree

CASES = [case for file in sorted(DATA.glob("*-cases.json")) for case in json.loads(file.read_text())]
SMOOTH = [
    "sigmoid",
    "tanh",
    "softplus",
    "gelu",
    "silu",
    "mish",
    "atan",
    "erf",
    "asinh",
    "sin",
    "gaussian",
    "-",
]
ALLOWED_STEPS = {
    "increasing": {1},
    "non-decreasing": {0, 1},
    "decreasing": {-1},
    "non-increasing": {0, -1},
    "constant": {0},
}


def check(run, formula, *options, exact=False):
    (found,) = run("check-monotonic", formula, *options, "--format", "json").json(exact)
    return found


def assert_witness_holds(formula, witness):
    function = reference.compiled(formula, exact=True)
    a, b, c = map(function, witness["x"])
    assert witness["x"] == sorted(set(witness["x"]))
    assert b > max(a, c) or b < min(a, c)
    shown = witness["y"]
    assert (shown[1] > max(shown[::2])) if b > a else (shown[1] < min(shown[::2]))
    assert all(
        mp.almosteq(reference.number(y), truth, 1e-15, mp.mpf("1e-400")) for y, truth in zip(shown, (a, b, c))
    )


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
def test_labelled_cases(run, case):
    budget = 0.2 if case.get("beyond_the_prover") else 5
    found = check(run, case["formula"], "--range", *case["interval"], "--budget", budget, exact=True)
    if case.get("beyond_the_prover"):
        assert found["verdict"] in ("unknown", case["verdict"])
        return
    assert found["verdict"] == case["verdict"]
    if "turning_points" in case:
        assert found["turning_points_complete"]
        assert list(map(float, found["turning_points"])) == pytest.approx(
            case["turning_points"], rel=1e-13, abs=0
        )
    if "jumps" in case:
        assert [float(jump["x"]) for jump in found["jumps"]] == case["jumps"]
    if case["verdict"] == "non-monotonic":
        assert_witness_holds(case["formula"], found["witness"])


@pytest.mark.parametrize("name", [row.name for row in ROWS if not row.vector and row.name != "threshold"])
def test_every_catalogue_function_is_decided_on_a_small_budget(run, name):
    found = check(run, name, "--budget", 0.1)
    assert (
        (found["verdict"] == "undefined") if name == "log1mexp" else agrees_with_samples(f"{name}(x)", found)
    )


def agrees_with_samples(formula, found):
    if found["verdict"] == "non-monotonic":
        witness = {key: [mp.mpf(repr(value)) for value in values] for key, values in found["witness"].items()}
        a, b, c = map(reference.compiled(formula, exact=True), witness["x"])
        return b > max(a, c) or b < min(a, c)
    values = [reference.compiled(formula, exact=True)(x / 4 + 0.013) for x in range(-9, 9)]
    steps = {int(mp.sign(mp.chop(b - a, 1e-300))) for a, b in pairwise(values)}
    return steps <= ALLOWED_STEPS[found["verdict"]] | (
        {0} if "gaussian" in formula or "exp" in formula else set()
    )


@pytest.mark.parametrize("seed", range(120))
def test_random_verdicts_agree_with_samples(run, seed):
    formula = reference.random_formula(random.Random(seed), 3)
    assert agrees_with_samples(formula, check(run, formula)), formula


def holds(interval, value):
    lo, hi = (
        mp.mpf(tuple(map(int, end.man_exp()))) if end.is_finite() else float(end) for end in interval[:2]
    )
    return lo <= value + abs(value) * 1e-50 + 1e-300 and value - abs(value) * 1e-50 - 1e-300 <= hi


@pytest.mark.parametrize("seed", range(150))
def test_enclosures_contain_mpmaths_values(seed):
    rng = random.Random(seed)
    formula = reference.random_formula(
        rng, 3, SMOOTH if seed % 2 else [*reference.UNARY, "floor", "tan", "cos"]
    )
    parsed, function = expand(parse(formula, exact=True)), reference.compiled(formula, exact=True)
    lo = Fraction(rng.randint(-300, 300), 128)
    hi = lo + Fraction(1, 2 ** rng.randint(0, 6))
    is_smooth = seed % 2 and "min" not in formula and "max" not in formula
    with ctx.workprec(128):
        for x in map(float, (lo, (lo + hi) / 2, hi)):
            assert holds(enclose(parsed, Interval.between(lo, hi)), function(x))
            if is_smooth and (taylor := taylor_enclosures(parsed, lo, hi)):
                assert holds(taylor[0], function(x)) and holds(
                    taylor[1], mp.chop(reference.slope(function, mp.mpf(x), 1), 1e-60)
                )
        for side in (1, -1) if is_smooth else ():
            tail = Tail(Fraction(3), rng.choice([1, 2, 4]))
            try:
                values = tail.values(
                    tail.expand(expand(parse(formula.replace("(x", f"({side}*x"), exact=True)))
                )
            except TooHard:
                continue
            mirrored = reference.compiled(formula.replace("(x", f"({side}*x"), exact=True)
            assert all(holds(values, mirrored(x)) for x in (3, 3.7, 5, 11))


def test_pieces_and_same_output(run):
    found = check(run, "mish(x)+0.1*x")
    ends = [
        mp.findroot(
            lambda x: mp.diff(lambda t: reference.CATALOGUE["mish"](t) + t / 10, x, h=1e-30), x, tol=1e-30
        )
        for x in (-2.8, -1.8)
    ]
    assert [(piece["from"], piece["direction"]) for piece in found["pieces"]] == [
        ("-inf", "up"),
        (pytest.approx(float(ends[0]), rel=1e-14), "down"),
        (pytest.approx(float(ends[1]), rel=1e-14), "up"),
    ]
    outputs = [float(reference.compiled("mish(x)+0.1*x", exact=True)(x)) for x in found["same_output"]["x"]]
    assert outputs == pytest.approx([found["same_output"]["y"]] * 2, rel=1e-13)
    assert "falls on [-2.82747, -1.83344]" in run("check-monotonic", "mish(x)+0.1*x").out


def test_a_single_piece_is_told_where_a_jump_opposes_it(run):
    assert "It falls on [0, 10]." in run("check-monotonic", "min(x>0,1)-x/2", "--range", 0, 10).out


def test_a_sweep_across_the_least_slope_of_silu(run):
    found = run(
        "check-monotonic", "silu(x)+a*x", "--set", "a=0.09983932,0.09983933", "--format", "json"
    ).json()
    assert [record["verdict"] for record in found] == ["non-monotonic", "increasing"]


def test_a_jump_is_reported_with_its_size(run):
    formula = "where(x>20, x, log1p(exp(x)))"
    assert check(run, formula)["jumps"] == [
        {"x": 20, "size": pytest.approx(-math.log1p(math.exp(-20)), rel=1e-13)}
    ]
    assert "drops by 2.06e-09 at 20" in run("check-monotonic", formula).out


def test_the_report_has_enough_digits_to_show_a_shallow_dip(run):
    assert "f(-1) = 1.00000000000000000001 " in run("check-monotonic", "1+1e-20*x**2", "--range", -1, 1).out


def test_undefined_says_where_and_why(run):
    assert "x = 1.41421356237" in run("check-monotonic", "1/(x*x-2)", "--range", 0, 3).out
    assert "gives it none there" in run("check-monotonic", "x if x else 0/0").out
    assert "square root of a negative" in run("check-monotonic", "sqrt(x)").out


def test_out_of_budget_is_unknown_with_what_was_proved(run):
    outcome = run(
        "check-monotonic", "x+sin(x*x)/(3*sqrt(1+x*x))+tanh(x)", "--budget", 0.001, "--format", "json"
    )
    assert (outcome.status, outcome.json()[0]["verdict"]) == (3, "unknown")
    assert "unknown" in [piece["direction"] for piece in outcome.json()[0]["pieces"]]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["relu", "tanh", "0*x"], 0),
        (["relu", "gelu"], 1),
        (["log(x)"], 1),
        (["relu", "--expect", "increasing"], 1),
        (["tanh", "0*x", "--expect", "non-decreasing"], 0),
        (["-x", "--expect", "non-increasing"], 0),
        (["tanh", "--expect", "decreasing"], 1),
    ],
)
def test_exit_status(run, arguments, status):
    assert run("check-monotonic", *arguments).status == status


def test_a_tie_that_folding_moved(run):
    assert check(run, "min(x>0,1)-x/2", "--range", 0, 10)["verdict"] == "non-monotonic"
    assert run("eval", "f=max(x>0,0)", "--x", "-inf").column("f") == [0]


@pytest.mark.parametrize(
    "formula", ["abs(x//0.1)", "abs(floor(x*sqrt(2)**2))", "floor(sin(pi*x))", "x*x + (log(exp(x)) >= 1)"]
)
def test_a_witness_gives_no_midpoint_of_a_wide_ball(run, formula):
    witness = check(run, formula, "--range", -3, 3, exact=True)["witness"]
    for x, y in zip(witness["x"], witness["y"]):
        assert Fraction(y) == Oracle(formula, exact=True)(Fraction(x))


@pytest.mark.parametrize(("side", "words"), [(1, "jumps up by at most"), (-1, "drops by at most")])
def test_a_jump_below_the_least_float_keeps_its_sign(run, side, words):
    formula = f"{side}*where(x<2000,tanh(x),1)"
    assert check(run, formula)["jumps"] == [{"x": 2000, "size": side * 5e-324}]
    assert words in run("check-monotonic", formula).out


def test_a_piece_that_may_be_flat_is_not_said_to_rise(run):
    report = run("check-monotonic", "relu(floor(x) + x - 1e9)", "--budget", 0.2).out
    assert "never falls on" in report and "rises" not in report


@pytest.mark.parametrize("formula", ["round(x*16)/16", "floor(x*1000 + 0.5)/1000"])
def test_a_flat_interval_still_counts_once_a_trend_covers_it(run, formula):
    assert check(run, formula)["verdict"] == "non-decreasing"


def test_jumps_are_not_said_to_be_all_while_one_is_in_doubt(run):
    assert "perhaps elsewhere" in run("check-monotonic", "(x > 0) + (x > 1)*(atan(2) + atan(3) - 3*pi/4)").out


@pytest.mark.parametrize(
    "formula", ["gaussian(1e20*x)", "exp(-1e300*x*x)", "exp(exp(30 + x*x))", "sech(1e30*x)"]
)
def test_a_witness_with_extreme_exponents(run, formula):
    outcome = run("check-monotonic", formula, "relu")
    assert f"{formula}: non-monotonic" in outcome.out and "relu: non-decreasing" in outcome.out


@pytest.mark.parametrize(
    "layer", ["exp(x)", "silu(x)", "x + floor(x)", "atan(x - 1)", "x*(x - 1)", "x + sin(x)"]
)
def test_the_deepest_formulas_need_no_more_than_the_default_stack(layer):
    deep = X
    for _ in range(200):
        deep = node("call", deep, value=tree(layer))

    def below(frames):
        return below(frames - 1) if frames else prove("", absolute(deep), -math.inf, math.inf, 0.15)[0]

    with ThreadPoolExecutor(1) as pool:  # a stack of its own
        before = sys.getrecursionlimit()
        sys.setrecursionlimit(1000)
        try:
            assert pool.submit(below, 100).result().verdict != "undefined"
        finally:
            sys.setrecursionlimit(before)
