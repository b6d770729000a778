import math

import mpmath as mp
import pytest

import actcli

INF = math.inf


def inputs(formula, y, **options):
    found = actcli.invert(formula, y=y, **options)
    return list(zip(found.x.tolist(), found.x_to.tolist())), found


def test_both_inputs_of_gelu(run):
    rows = run("eval", "gelu", "--y", "-0.1").rows
    with mp.workdps(30):
        roots = [
            float(mp.findroot(lambda x: x * mp.ncdf(x) + mp.mpf("0.1"), start)) for start in (-1.5, -0.2)
        ]
    assert list(rows[0]) == ["function", "y", "x", "x_to", "complete"]
    assert [float(row["x"]) for row in rows] == pytest.approx(roots, rel=1e-14)
    assert all(row["x"] == row["x_to"] and row["complete"] == "true" for row in rows)


@pytest.mark.parametrize(
    ("formula", "y", "expected"),
    [
        ("relu", 0, [(-INF, 0)]),
        ("relu6", 6, [(6, INF)]),
        ("sigmoid", 0.25, [(-math.log(3),) * 2]),
        ("exp", "1e-400", [(-400 * math.log(10),) * 2]),
        ("log", 0, [(1, 1)]),
        ("1/x", 2, [(0.5, 0.5)]),
        ("(x*x-2)**2", 0, [(-(2**0.5),) * 2, (2**0.5,) * 2]),
        ("sqrt(1-x*x)", 0, [(-1, -1), (1, 1)]),
        ("hardswish", -0.375, [(-1.5, -1.5)]),
        ("sign", 0, [(0, 0)]),
        ("floor", 3, [(3, 4)]),
        ("round", 500, [(499.5, 500.5)]),
        ("floor(x)+floor(x/3)", -4000, [(-3000, -2999)]),
        ("gelu", 1e300, [(1e300, 1e300)]),
        ("x/x", 1, [(-INF, 0), (0, INF)]),
    ],
)
def test_complete_lists(formula, y, expected):
    found, table = inputs(formula, y)
    assert found == [pytest.approx(ends, rel=1e-14) for ends in expected]
    assert table.complete.all()


@pytest.mark.parametrize(("formula", "y"), [("sigmoid", 1), ("relu", -1), ("step", 0.5), ("x*x/x", 0)])
def test_an_output_that_is_never_reached(run, formula, y):
    outcome = run("eval", formula, "--y", y)
    assert outcome.rows == [] and "never reaches" in outcome.err


def test_a_note_has_every_digit_of_the_output():
    assert "never reaches 0.36787944117144233 " in inputs("x*exp(-x)", "0.36787944117144233")[1].notes[0]


def test_an_end_that_does_not_belong_is_named():
    assert "x = 4" in inputs("floor", 3)[1].notes[0]
    assert inputs("relu", 0)[1].notes == ()


def test_infinitely_many_are_complete_only_in_a_range():
    found, table = inputs("sin", 0.5)
    assert not table.complete.any() and "not proved complete" in table.notes[0]
    assert [math.sin(x) for x, _ in found] == pytest.approx([0.5] * len(found))
    found, table = inputs("sin", 0.5, range=(0, 7))
    assert [x for x, _ in found] == pytest.approx([math.pi / 6 * k for k in (1, 5, 13)], rel=1e-14)
    assert table.complete.all()


@pytest.mark.parametrize(
    ("formula", "interval", "expected"),
    [
        ("x%1", (0, 50), [n + 0.5 for n in range(50)]),
        ("x%1", (-200, 100), [n + 0.5 for n in range(-200, 100)]),
        ("where(abs(x)<30, x%1, 0)", None, [n + 0.5 for n in range(-30, 30)]),
        ("sin(pi*x)/2", (0, 60), [n + 0.5 for n in range(0, 60, 2)]),
    ],
)
def test_a_long_finite_list_is_whole(formula, interval, expected):
    table = actcli.invert(formula, y=0.5, range=interval)
    assert table.x.tolist() == expected and table.complete.all()


def test_a_list_that_the_budget_cuts_short_says_so():
    table = actcli.invert("x%1", y=0.5, range=(0, 1000), budget=0.2)
    assert not table.complete.any() and "budget ran out" in table.notes[-1]


def test_tangencies_without_end_are_listed_near_zero():
    found, table = inputs("sin", 1)
    assert pytest.approx((math.pi / 2,) * 2) in found and not table.complete.any()


def test_refusals(run):
    assert run("eval", "relu", "--y", "nan").is_refusal("--y", "finite")
    assert run("eval", "softmax", "--y", "0.5").is_refusal("vector")
    assert run("eval", "relu", "--y", "1", "--x", "1").is_refusal("--x", "--y")
