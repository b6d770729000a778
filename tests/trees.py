"""Short ways to state a test of one rule of the prover."""

import math
from fractions import Fraction

import mpmath as mp

from actcli.formula.rigorous.intervals import Interval
from actcli.formula.tree import expand
from actcli.frontends.parser import parse
from actcli.proof.points import Point
from tests import oracle

INF = math.inf


def typed(formula):
    return parse(formula, exact=True)


def tree(formula):
    return expand(typed(formula))


def end(value):
    return value if value in (-INF, INF) else Fraction(str(value))


def point(value):
    """Of a number, or of a constant formula."""
    return Point.of(tree(value)) if isinstance(value, str) else Point.at(end(value))


def box(lo, hi, nonzero=False):
    return Interval.between(end(lo), end(hi), nonzero)


def truth(formula, x):
    """Bounds on the value from the oracle, or None where there is no value."""
    try:
        return oracle.ends(oracle.Oracle(formula, exact=True)(end(x)))
    except oracle.Undefined:
        return None


def number(exact):
    return mp.mpf(tuple(map(int, exact.man_exp()))) if exact.is_finite() else float(exact)


def holds(interval, bounds):
    is_excluded = interval.nonzero and bounds[0] == bounds[1] == 0
    return number(interval.lo) <= bounds[1] and bounds[0] <= number(interval.hi) and not is_excluded
