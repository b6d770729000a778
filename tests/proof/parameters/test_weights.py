"""The rules behind a parameter's set, without the proofs that check their result."""

import pytest

from actcli.formula.rigorous.balls import working_precision
from actcli.formula.rigorous.constants import place_at
from actcli.formula.rigorous.pointwise import rational, values_at
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import PI, X, const, substitute
from actcli.proof.budget import Budget
from actcli.proof.charts import Charts
from actcli.proof.parameters import solution
from actcli.proof.parameters.terms import UNKNOWN, separate
from actcli.proof.parameters.weights import WeightLimit, _confirm, _Slope, _tightest
from actcli.proof.points import Point
from actcli.results.solutions import Undecided
from tests.trees import INF, end, point, tree, truth


@pytest.fixture(autouse=True)
def _precision():
    with working_precision():
        yield


@pytest.mark.parametrize(
    ("fixed", "weighted", "lo", "hi", "is_allowed"),
    [
        ("2", "x", -1, 1, True),
        ("2", "x", -3, 1, False),  # it falls on a part of the cell only
        ("2", "x", -1, 3, False),
        ("2", "x*x", -1, None, True),
        ("2", "x", -1, None, False),
        ("2", "-x*x", None, 1, True),
        ("2", "x*x", None, 1, False),
        ("2", "0", None, None, True),
        ("x", "0", None, None, False),
        ("1", "1", -1, None, False),  # flat at the bound
    ],
)
def test_a_cell_in_doubt_must_rise_for_every_weight_within_the_bounds(fixed, weighted, lo, hi, is_allowed):
    bounds = [WeightLimit(side, *[const(side * t)] * 2) for side, t in ((1, lo), (-1, hi)) if t is not None]
    try:
        _confirm(_Slope(tree(fixed), tree(weighted), point(-1), point(1)), bounds, True, Charts(Budget(1)))
    except TooHard:
        assert not is_allowed
    else:
        assert is_allowed


@pytest.mark.parametrize(
    ("first", "second", "tightest"),
    [
        ((1, 4, False), (2, 3, True), (2, 4, False)),
        ((1, 1, True), (2, 2, False), (2, 2, False)),
        ((1, 1, False), (2, 2, True), (2, 2, True)),
        ((1, 1, True), (1, 1, False), (1, 1, True)),
    ],
)
def test_the_tightest_bound_is_flat_only_if_a_flat_one_reaches_it(first, second, tightest):
    a, b, expected = (
        WeightLimit(1, const(lo), const(hi), flat) for lo, hi, flat in (first, second, tightest)
    )
    assert _tightest([a, b]) == _tightest([b, a]) == expected


def at(part, x):
    return values_at(part, [rational(end(x))])[0]


@pytest.mark.parametrize(
    "formula",
    [
        *("(k*x + 1)**3", "(k*x)**0", "(k*x)**-1", "(k*x)**1.5", "x/(2*k) - k", "x/(k + x)", "exp(k*x)"),
        *("sqrt(k*x)", "sqrt(k*x + 1)", "max(k*x, k)", "max(k*x, 1)", "abs(k*x + x)", "k*k*x - k*x/3"),
        *("log(k*x)", "sqrt(4*k*k*x)", "(x/(k - 1)**3)**1.5"),
        *("exp(x + k)", "exp(k - k*k + x*x)", "(k*x*x)**-0.5", "max(k*(x + 1) - 1, min(k*(x - 1) + 1, x))"),
    ],
)
def test_a_tree_is_separated_into_products_of_the_same_value_or_not_at_all(formula):
    family = substitute(tree(formula.replace("k", "pi")), {PI: UNKNOWN})
    for k in (-2, 3):
        try:
            terms = separate(family, place_at(const(k)))
        except TooHard:
            continue
        for x in (-0.5, 2.5):
            value = truth(formula.replace("k", f"({k})"), x)
            if value:
                found = sum(at(factor, k) * at(part, x) for factor, part in terms.items())
                assert float(found) == pytest.approx(float(value[0]), rel=1e-14), (k, x)


@pytest.mark.parametrize(("doubt", "is_proved"), [("1e-30", True), ("1e-9", False)])
def test_a_set_is_proved_only_if_its_ends_are_known_to_every_digit(monkeypatch, doubt, is_proved):
    bound = WeightLimit(1, const(-1 - end(doubt)), const(-1 + end(doubt)))
    monkeypatch.setattr(solution, "weight_bounds", lambda *_: [bound])
    family = solution.Family(X + UNKNOWN * tree("tanh(x)"), (), (-INF, INF), 1, False)
    if is_proved:
        assert solution.solve(family, 1)
    else:
        with pytest.raises(Undecided, match="end"):
            solution.solve(family, 1)


def test_a_set_that_the_prover_contradicts_is_undecided(monkeypatch):
    monkeypatch.delenv("ACTCLI_DEBUG")
    monkeypatch.setattr(solution, "weight_bounds", lambda *_: [WeightLimit(1, const(-2), const(-2))])
    with pytest.raises(Undecided, match="contradiction"):
        solution.solve(solution.Family(X + UNKNOWN * tree("tanh(x)"), (), (-INF, INF), 1, False), 1)


def test_the_second_check_looks_just_inside_both_ends():
    left, right = solution._probes(Point(end(0.9), end(1), exact=const(1)), point(2))
    assert 1 < left < 1.02 and 1.98 < right < 2
