"""The rules behind a proved bound, without the audit that checks their result."""

import math
from fractions import Fraction

import numpy as np
import pytest

import actcli
from actcli.compute.values import Precision, kernel
from actcli.formula.floats.formats import FLOAT32
from actcli.proof.bounds.audit import audited
from actcli.proof.bounds.distance import distance
from actcli.proof.bounds.levels import stays_within
from actcli.proof.bounds.parts import Region
from actcli.proof.bounds.rounding import rounding_error
from actcli.proof.bounds.search import Search
from actcli.proof.bounds.values import Supremum
from actcli.proof.budget import Budget
from tests.trees import INF, end, point, tree, truth


@pytest.mark.parametrize(
    ("function", "reference", "mismatches", "error"),
    [
        ("sqrt(x)", "2*sqrt(x)", 0, 2),  # both have a value at the end of their shared hole
        ("sqrt(-x)", "2*sqrt(-x)", 0, 2),
        ("x/x", "1/x*x", 0, 0),
        ("x/x", "1 + 0*x", 1, INF),
        ("1 + 0*x", "x/x", 1, INF),
        ("sqrt(x)", "sqrt(abs(x))", INF, INF),
    ],
)
def test_a_mismatch_is_where_just_one_has_a_value(function, reference, mismatches, error):
    found = distance(tree(function), tree(reference), end(-4), end(4), 1)
    assert (found.mismatches, found.absolute.value, found.absolute.proved) == (mismatches, error, True)


def at(x, kind):
    """The function x, at one point."""
    return Region(place := point(x), place, tree("x"), kind)


def test_an_interval_with_no_branch_is_searched_all_over():
    rough = Region(point(0), point(3), tree("min(x, 2 - x)"), "rough")
    found = Search(Budget(1)).run(lambda: [at(0, "smooth"), rough])
    assert (found.value, found.at, found.proved) == (1, 1, True)


def test_a_point_with_no_branch_is_not_left_out():
    assert not Search(Budget(1)).run(lambda: [at(0, "smooth"), at(2, "rough")]).proved


def test_a_value_that_no_precision_pins_down_leaves_the_bound_unproved():
    vague = at(9, "smooth")._replace(tree=tree("sin(exp(exp(x)))"))
    assert not Search(Budget(1)).run(lambda: [at(0, "smooth"), vague]).proved


def test_the_audit_allows_a_limit_from_the_one_side_that_has_values():
    claim = Supremum(value=0.0, where=point(0), attained=False, proved=True)
    assert audited(claim, tree("x*log(x)"), end(0), end(1)) == claim


@pytest.mark.parametrize("formula", ["x + 0*log(x - 1.5)", "log(x - 1.5)**0", "0*(x - 1.5)**0.5"])
def test_no_level_holds_over_a_hole_that_a_zero_hides(formula):
    assert not stays_within(tree(formula), Fraction(1), Fraction(2), 9)


@pytest.mark.parametrize(
    ("formula", "start"),
    [
        *((formula, 1e-42) for formula in ("x/3", "x*x", "x/3*2**60")),  # these underflow
        *((f"1024*({small})", 1.1) for small in ("x + 4096 - 4096", "4096 - (4096 - x)")),
        *((form.format("(x + 4096 - 4096)"), 1.1) for form in ("{}*50", "50*{}", "{}/0.03125", "1/({} - 1)")),
        *(
            (form.format("(x + 4096 - 4096)"), 1.1)
            for form in ("exp(-{})", "{}**8", "max({}, 0)", "gelu({})")
        ),
        ("0.1 + 0*x", 1.0),
    ],
)
def test_each_step_passes_on_its_operands_rounding(formula, start):
    function, x = actcli.function(formula).definition, np.linspace(start, start * 1.01, 9, dtype=np.float32)
    bound = rounding_error(function.typed, *map(Fraction, x[::8].tolist()))
    for place, y in zip(x.tolist(), kernel(function, Precision(FLOAT32))(x).tolist()):
        assert abs(y - truth(formula, Fraction(place))[0]) <= bound < math.inf


@pytest.mark.parametrize(
    "formula",
    ["x*1e38*4", "1/(x/3*3 - 1)", "x/3*3 > 1", "floor(x/3*3)", "sqrt(x/3*3 - 1)", "(x + 1)**(x/3)"],
)
def test_no_bound_on_rounding_where_a_step_may_overflow_or_change_course(formula):
    assert rounding_error(actcli.function(formula).definition.typed, Fraction(1), Fraction(2)) == INF
