"""The second check, given claims that are each wrong in one way, and what `prove` does with a fault."""

from decimal import Decimal

import pytest

from actcli.formula import tree as trees
from actcli.formula.rigorous.balls import working_precision
from actcli.proof import recheck, verdict
from actcli.proof.recheck import BreakpointClaim, Contradiction, IntervalClaim, Spot
from actcli.results.checks import Check, Witness
from tests.trees import INF, end, point, tree, typed


def spot(value):
    return Spot(lo=point(value).lo, hi=point(value).hi)


def claim(formula, left, right, at=0, branch=None, into=0, out=0, lo=-INF, hi=INF, **answer):
    """Two intervals, each given as (branch, direction), with a breakpoint between."""
    intervals = [IntervalClaim(branch=text and tree(text), direction=way) for text, way in (left, right)]
    first, last = (BreakpointClaim(at=spot(x), branch=None, into=0, out=0) for x in (lo, hi))
    breakpoints = [
        first,
        BreakpointClaim(at=spot(at), branch=branch and tree(branch), into=into, out=out),
        last,
    ]
    check = Check("", [lo, hi], "unknown", "proof")._replace(**answer)
    with working_precision():
        recheck.claims(typed(formula), check, intervals, breakpoints)


def witness(xs, ys):
    return Witness(*(tuple(Decimal(str(value)) for value in values) for values in (xs, ys)))


RELU = {"formula": "relu(x)", "left": ("0", 0), "right": ("x", 1), "verdict": "non-decreasing"}
STEP = {"formula": "x > 0.1", "left": ("0", 0), "right": ("1", 0), "at": 0.1, "out": 1}
AT_PI = {"formula": "x >= pi", "left": ("0", 0), "right": ("1", 0), "at": "pi", "branch": "1", "into": 1}
DIP = {"formula": "x*x", "left": ("x*x", -1), "right": ("x*x", 1), "verdict": "non-monotonic"}
DIP["witness"] = witness((-1, 0, 0.1), (1, 0, 0.01))
STAIRS = {"formula": "floor(x)", "left": (None, 1), "right": (None, 1)}


@pytest.mark.parametrize(
    ("right", "change", "words"),
    [
        (RELU, {"right": ("2*x", 1)}, "branch differs"),
        (RELU, {"formula": "clip(x, 0, 1000)"}, "branch differs"),
        (RELU, {"formula": "relu(x) + 0*log(1000 + x)"}, "no value"),
        (RELU, {"formula": "relu(x) + 0/x"}, "no value"),
        (RELU, {"right": ("x", -1)}, "another way"),
        (RELU, {"right": ("x", 0)}, "another way"),
        (RELU, {"verdict": "increasing"}, "another way"),
        (RELU, {"verdict": "non-increasing"}, "another way"),
        (RELU, {"verdict": "constant"}, "another way"),
        (RELU, {"out": 1}, "jump differs"),
        (STEP, {"out": -1}, "jump differs"),
        (STEP, {"into": 1, "out": 0}, "differs|another way"),
        (STEP, {"verdict": "constant"}, "another way"),
        (AT_PI, {"into": -1}, "jump differs"),
        (AT_PI, {"into": 0}, "jump differs"),
        (STAIRS, {"left": (None, -1)}, "another way"),
        (STAIRS, {"formula": "floor(x) + 9*(x == 0)"}, "another way"),
        (DIP, {"witness": witness((0, 1, 2), (0, 1, 0))}, "no turn"),
        (DIP, {"witness": witness((-1, 0, 1), (0, 1, 0))}, "no turn"),
        (DIP, {"witness": witness((-1, 0, 1), (1, 0, 1.0000001))}, "wrong value"),
        (DIP, {"witness": witness((-1, 1e-9, 1), (1, 0, 1))}, "wrong value"),
        (DIP, {"witness": witness((1, 0, 2), (1, 0, 4))}, "out of place"),
        (DIP, {"lo": -0.5}, "out of place"),
        (DIP, {"formula": "x*x + 0*log(9 - x)", "right": (None, None)}, "no value"),
    ],
)
def test_a_wrong_claim_is_contradicted(right, change, words):
    claim(**right)
    with pytest.raises(Contradiction, match=words):
        claim(**right | change)


@pytest.mark.parametrize(
    ("formula", "hole", "no_hole"),
    [
        ("1/(x - 0.1)", (0.1, 0.1), (0.2, 0.2)),
        ("log(x)", (-INF, 0), (-INF, 1)),
        ("tan(x)", ("pi/2", "pi/2"), ("pi", "pi")),
    ],
)
def test_a_hole_must_have_no_value(formula, hole, no_hole):
    recheck.hole(typed(formula), *map(spot, hole))
    with pytest.raises(Contradiction, match="there is a value"):
        recheck.hole(typed(formula), *map(spot, no_hole))


@pytest.mark.parametrize("formula", ["-x", "1/x"])
def test_a_fault_in_folding_is_caught_and_loses_no_other_verdict(run, monkeypatch, formula):
    wrong = {typed("-x"): tree("x"), typed("1/x"): tree("log(x)")}
    monkeypatch.setattr(verdict, "expand", lambda given: wrong.get(given) or trees.expand(given))
    with pytest.raises(Contradiction):
        verdict.prove("", typed(formula), end(-1), INF, 1)
    monkeypatch.delenv("ACTCLI_DEBUG")
    outcome = run("check-monotonic", "--format", "json", "--", formula, "relu")
    assert [record["verdict"] for record in outcome.json()] == ["unknown", "non-decreasing"]
    assert outcome.status == 3 and "Please report it" in outcome.json()[0]["reason"]


def test_a_crash_is_unknown(monkeypatch):
    monkeypatch.delenv("ACTCLI_DEBUG")
    monkeypatch.setattr(verdict, "partition", lambda *_: 1 / 0)
    check = verdict.prove("", typed("x"), -INF, INF, 1)[0]
    assert check.verdict == "unknown" and "ZeroDivisionError" in check.reason
