"""Each lemma of the prover, with a case that meets it and one that breaks each premise."""

import math
from fractions import Fraction

import pytest

from actcli.formula.rigorous.balls import working_precision
from actcli.formula.tree import X, const, node
from actcli.proof import verdict
from actcli.proof.budget import Budget
from actcli.proof.charts import Charts
from actcli.proof.partition import Breakpoint, Hole, Partition, Subinterval, partition
from actcli.proof.periods import beyond_period, is_periodic
from actcli.proof.points import Point, compare, inside, sign_at, simplest, span
from actcli.proof.trends import Trend, _Rules, is_defined, overall
from tests.trees import INF, end, point, tree

UP, DOWN, NEVER_DOWN, NEVER_UP = Trend(1, True), Trend(-1, True), Trend(1, False), Trend(-1, False)


@pytest.fixture(autouse=True)
def _precision():
    with working_precision():
        yield


def root(formula, lo, hi):
    return Point.root(tree(formula), end(lo), end(hi))


def test_roots_coincide_only_if_they_are_one_zero_of_one_tree():
    assert compare(root("x*x - 2", 1, 2), point("sqrt(2)")) == 0
    assert compare(root("x*x - 2", 1, 2), root("x**4 - 4", 1.4, 1.5)) == 0
    assert compare(root("x*x - 2", 1, 2), root("x*x - 2 - 1e-40", 1, 2)) == -1
    assert compare(root("x*x - 2", 1, 2), point("sqrt(2) - 1e-40")) == 1
    assert compare(point("pi"), point("4*atan(1)")) == 0
    assert compare(point("pi"), point("pi + 1e-60")) == -1


def test_another_zero_of_the_same_tree_is_another_point():
    both, between = tree("(x*x - 2)*(x*x - 2 - 1e-40)"), point("sqrt(2 + 1e-41)").ends
    with working_precision(400):
        lower = Point(Fraction(1), Fraction(math.isqrt(2 * 10**82) + 1, 10**41), zero_of=both)
        assert between[0] < lower.hi < between[1]
        assert compare(lower, point("sqrt(2 + 1e-40)")) == -1


def test_a_root_is_named_only_if_it_is_that_number():
    assert root("x**3 - 1/27", 0, 1).ends == (Fraction(1, 3),) * 2
    assert root("cos(x)", 1, 2).exact is tree("pi") * Fraction(1, 2)
    assert root("x**3 - 1/27 - 1e-40", 0, 1).exact is None
    assert root("cos(x) + 1e-40", 1, 2).exact is None


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        ("x**4 - 4", 0),
        ("exp(x*x - 2) - 1", 0),
        ("x**4 - 4 + 1e-60", 1),
        ("x*x - 2 - 1e-90", -1),
        ("x + 3", 1),
    ],
)
def test_the_sign_at_a_root(formula, sign):
    assert sign_at(tree(formula), root("(x*x - 2)*(x + 3)", 1, 2)) == sign


def test_a_factor_that_is_only_nearly_zero_does_not_vanish():
    close = tree("(x*x - 2)*(x*x - 2 - 1e-40)")
    for formula, sign in (("x*x - 2", (0, None)), ("x*x - 2 - 1e-40", (-1,))):
        lower = Point(Fraction(1), Fraction(math.isqrt(2 * 10**82) + 1, 10**41), zero_of=close)
        assert sign_at(tree(formula), lower) in sign


def test_a_known_zero_cancels_only_what_it_should():
    crossing = root("cos(x) - x", 0, 1)
    crossing.zeros.append(tree("cos(x) - x"))
    assert [sign_at(tree(f), crossing) for f in ("erf(cos(x)) - erf(x)", "cos(x) + x", "-x")] == [0, 1, -1]


def test_rational_points_and_spans():
    assert [simplest(end(a), end(b)) for a, b in ((0.3, 0.34), (-0.7, -0.6), (-1, 2))] == [
        Fraction(1, 3),
        Fraction(-2, 3),
        0,
    ]
    for lo, hi in ((-INF, INF), (-INF, -9), (9, INF), (0.1, 0.2)):
        assert lo < inside(point(lo), point(hi)) < hi
    assert span(point(0), point(1)).sign == 1 and not span(point(-1), point(1)).avoids_zero


@pytest.mark.parametrize(
    ("formula", "lo", "hi", "strict", "cells"),
    [
        ("1 - 2*x", -INF, INF, True, [1, 0.5, -1]),
        ("1 - 2*x", 0.5, 3, True, [-1]),
        ("1 - 2*x", -3, 0.5, True, [1]),
        ("-(x - 1)*(x + 2)", -INF, INF, True, [-1, -2, 1, 1, -1]),
        ("(x - 1)/(x - 3)", -INF, 3, True, [1, 1, -1]),
        ("(x - 1)**3", -INF, INF, False, [-1, 1, 1]),
        ("(x - 1)**2", -INF, INF, True, [1, 1, 1]),  # a zero that only touches is cut if strict
        ("(x - 1)**2", -INF, INF, False, [1]),
        ("x*x - 2*x + 1", -INF, INF, True, [1, 1, 1]),
        (
            "(sin(x)**2 + cos(x)**2 - 1)**2",
            0,
            3,
            False,
            [0],
        ),  # never negative, but its zeros are not isolated
        ("(x*x - 3*x + 2)**-3", 1, 2, True, [-1]),
        ("log(x)", 0, INF, True, [-1, 1, 1]),
        ("atan(tanh(2 - x))", -INF, INF, True, [1, 2, -1]),
        ("x*x - 2", -INF, INF, True, [1, -(2**0.5), -1, 2**0.5, 1]),
        ("cos(x) - x", -INF, INF, True, [1, 0.7390851332151607, -1]),
        ("x - sin(x)", -INF, INF, True, [-1, 0, 1]),
        ("x - sin(x) - 1e-30", 0, 1, True, [-1, 6e-30 ** (1 / 3), 1]),  # just beside an end
        ("exp(x/1000) - x*x - 1e6", 0, INF, True, [-1, 19787.22, 1]),  # far out in a tail
        ("exp(x) - 1 - x", -INF, INF, True, [1, 0, 1]),
    ],
)
def test_charts(formula, lo, hi, strict, cells):
    chart = Charts(Budget(5)).of(tree(formula), point(lo), point(hi), strict)
    assert [part for cell in chart for part in (cell.sign, float(cell.hi))][:-1] == pytest.approx(cells, 1e-4)


def test_a_sum_has_only_the_sign_that_its_terms_share():
    chart = Charts(Budget(1))._by_terms(tree("x + (x - 1)**3"), point(-INF), point(INF), True)
    assert [cell.sign for cell in chart] == [-1, None, 1]


def test_a_loose_chart_is_not_taken_for_a_strict_one():
    charts, square = Charts(Budget(1)), tree("x*x - 2*x + 1")
    assert [len(charts.of(square, point(0), point(3), strict)) for strict in (False, True)] == [1, 2]


def partitioned(formula, lo=-INF, hi=INF):
    return partition(tree(formula), point(lo), point(hi), Budget(1))


@pytest.mark.parametrize(
    ("formula", "into", "out"),
    [
        ("abs(x)", 0, 0),
        ("x > 0", 0, 1),
        ("x <= 0", 0, -1),
        ("x >= 0", 1, 0),
        ("x == 0", 1, -1),
        ("1/x if x else 0", 1, 1),
        ("sin(x)/x if x else 1", 0, 0),
        ("sin(x)/x if x else 1 + 1e-50", 1, -1),
        ("x*x >= 2 and x > 0", 1, 0),
        ("floor(tanh(x))", 1, 0),
        ("max(cos(x), x)", 0, 0),
    ],
)
def test_jumps(formula, into, out):
    last = partitioned(formula, -0.5, 3).breakpoints[-2]
    assert (last.into, last.out) == (into, out)


def test_a_side_with_no_limit_has_no_sign():
    assert partitioned("x*sin(1/x)**2/x if x else 0.5", 0, 1).breakpoints[0].out is None


@pytest.mark.parametrize(
    ("formula", "lo", "hi"),
    [("1/(x - 1)**2", 1, 1), ("sqrt(x*x - 1)", -1, 1), ("1/(x - 4)", 4, 4), ("0*tan(x/2)", math.pi, math.pi)],
)
def test_holes(formula, lo, hi):
    with pytest.raises(Hole) as caught:
        partitioned(formula, -2, 4)
    assert (float(caught.value.lo), float(caught.value.hi)) == (lo, hi)


@pytest.mark.parametrize(
    ("formula", "trend"),
    [
        ("x**3", UP),
        ("-x - (x > 0)", DOWN),
        ("relu(x)", NEVER_DOWN),
        ("0*x", Trend(0, False)),
        ("x*x", None),
        ("x - (x > 0)", None),
        ("x - (x >= 0)", None),
        ("x + floor(x)", None),  # its tails are unknown
    ],
)
def test_the_trend_of_a_partition(formula, trend):
    assert overall(partitioned(formula)) == trend


@pytest.mark.parametrize(
    ("formula", "period"),
    [
        ("sin(x)", 2 * math.pi),
        ("x + cos(-3*x)", 2 * math.pi / 3),
        ("sin(2*x) + sin(3*x)", 2 * math.pi),
        ("exp(x % 0.4) - floor(x/0.6)", 1.2),
        ("max(x, x + sin(x))", 2 * math.pi),
        ("sin(x) + floor(x)", None),  # no common multiple
        ("x*sin(x)", None),
        ("sin(x)/x", None),
        ("sin(x*x)", None),
        ("exp(x) + sin(x)", None),
        ("sin(x) if x > 0 else 0", None),  # the sides drift apart
        ("x if sin(x) > 0 else 2*x", None),  # the branches do
    ],
)
def test_periods(formula, period):
    length = beyond_period(tree(formula))
    assert length is None if period is None else period < length < 2 * period


def test_a_drift_is_not_periodic():
    assert [is_periodic(tree(f)) for f in ("x % 1", "floor(x)", "x + sin(x)", "x - x")] == [True] + [
        False
    ] * 3


@pytest.mark.parametrize(
    ("rule", "formula", "lo", "hi", "trend"),
    [
        ("periodic", "x + sin(x)", -INF, INF, UP),
        ("periodic", "-floor(x)", 5, INF, NEVER_UP),
        ("periodic", "x - 2*(x % 1 > 0.9) + 2*floor(x)", 5, INF, None),  # it falls late in the period
        ("periodic", "x - floor(x)/2", 5, INF, None),  # and at its very end
        ("periodic", "x + 0/(x % 1 - 0.9)", 5, INF, None),
        ("composition", "exp(-(x + sin(x)))", -INF, INF, DOWN),
        ("composition", "floor(exp(x))", -INF, INF, NEVER_DOWN),
        ("composition", "exp(floor(x))", -INF, INF, NEVER_DOWN),
        ("composition", "relu(x + sin(x))", -INF, INF, NEVER_DOWN),
        ("composition", "floor(x*x)", -1, INF, None),  # the inner part turns
        ("composition", "exp(sin(x))", 0, 9, None),
        ("composition", "(x - 9)**2", 0, 10, None),  # the outer turns on the inner's values, not on x's
        ("composition", "(x - 9)**2", 0, 9, DOWN),
        ("composition", "floor(x) - x", 1, INF, None),  # x is read outside the inner part
        ("composition", "log(floor(x))", 0, INF, None),
        ("sum", "floor(x) + exp(x)", -INF, INF, UP),
        ("sum", "-(floor(x) - floor(-exp(x)))", -INF, INF, NEVER_UP),
        ("sum", "floor(x) - exp(x)", -INF, INF, None),
        ("sum", "floor(x) + x*x", -INF, INF, None),
        ("sum", "floor(x) + log(x) - log(x)", -1, INF, None),
        ("product", "floor(x)*exp(x)", 1, INF, UP),
        ("product", "floor(x)*exp(x)", 0, INF, NEVER_DOWN),  # flat where one factor is 0
        ("product", "floor(x)*x", -INF, -1, DOWN),
        ("product", "exp(-x)/floor(x)", 1, INF, DOWN),
        ("product", "floor(x)*exp(x)", -5, INF, None),  # a factor changes sign
        ("product", "floor(x)*x", -5, 5, None),
        ("product", "floor(x)*exp(x)", -INF, -1, None),  # the two changes are opposed
        ("product", "floor(x)/x", 1, INF, None),
        ("extreme", "max(x + sin(x), 2*x)", -INF, INF, UP),
        ("extreme", "min(floor(x), x/2)", -INF, INF, NEVER_DOWN),
        ("extreme", "max(floor(x), -x)", -INF, INF, None),
        ("extreme", "x if x > 0 else x - 1", -1, 1, None),  # not the lesser or greater of its sides
        ("continuous", "max(3*x + sin(x*x)/9, 2*x)", -2, 2, UP),
        ("continuous", "-relu(x)", -2, 2, NEVER_UP),
        ("continuous", "x - 5 if x > 0 else x", -2, 2, None),  # a jump
        ("continuous", "x + 1 if x < 1 else x", -2, 2, None),
        ("continuous", "x if x else 5", -2, 2, None),
        ("continuous", "x - floor(x)", -2, 2, None),
        ("continuous", "x + 0*log(x)", -2, 2, None),  # a hole
        ("continuous", "abs(x)", -2, 2, None),
    ],
)
def test_trends(rule, formula, lo, hi, trend):
    assert getattr(_Rules(end(lo), end(hi), Budget(5)), f"_{rule}")(tree(formula)) == trend


def test_an_extreme_needs_its_branches_to_meet():
    spiked = node("select", X, 2 * X, X, const(7), 2 * X)
    assert _Rules(end(-1), end(1), Budget(1))._extreme(spiked) is None


@pytest.mark.parametrize(
    ("formula", "defined"),
    [
        ("log(2 + sin(x))", True),
        ("1/(1 + x % 1)", True),
        ("1/(x % 1 - 0.9)", False),
        ("log(1 + sin(x))", False),
        ("sqrt(1e9 - x)", False),
    ],
)
def test_definedness_far_out(formula, defined):
    assert is_defined(tree(formula), end(100), INF, Budget(1)) == defined


def test_a_verdict_needs_values_where_no_branch_was_found():
    def is_shown(formula, branch, at_one):
        interval, breakpoints = (
            Subinterval(point(0), point(1), branch),
            [Breakpoint(point(0), X), Breakpoint(point(1), at_one)],
        )
        return verdict._is_defined_throughout(tree(formula), Partition([interval], breakpoints), Budget(1))

    assert is_shown("1/(x + 1)", None, None)
    assert not is_shown("1/(x - 0.5)", None, X)
    assert not is_shown("1/(x - 1)", X, None)


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("x % 1 + 0/(floor(x) - 12345678)", "may also be undefined"),
        ("relu(floor(x) + x - 1e9)", "It never falls"),
        ("x == pi", "no three decimals"),
    ],
)
def test_what_is_half_proved_is_unknown(formula, words):
    check = verdict.prove("", tree(formula), -INF, INF, 0.2)[0]
    assert check.verdict == "unknown" and words in check.reason
