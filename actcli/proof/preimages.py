"""Every input at which a tree takes a given value, from the sign chart of the difference."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from actcli.data import End, Span
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import Node, const, fold
from actcli.proof.bounds.parts import domain_parts
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.points import Point, span
from actcli.proof.sets import Part, by_sign, joined

_ENOUGH = 8  # inputs found, after which a tail that may hold infinitely many is not followed further
_RUNGS = 2**40  # places to which an end may move, for each factor of e


class Preimage(NamedTuple):
    parts: list[Part]  # from left to right
    complete: bool  # whether they are proved to be all
    out_of_budget: bool = False


def preimage(tree: Node, level: Fraction, interval: Span, seconds: float) -> Preimage:
    """The points and intervals on which a function equals a number. Outside its domain it equals none.

    Args:
        tree: the function.
        level: the number.
        interval: the range of x, with its finite ends.
        seconds: the budget.
    """
    difference = fold("add", tree, const(-level))
    found, budget, (lo, hi) = Preimage([], False), Budget(seconds), interval
    try:
        while True:
            found = _one_round(difference, lo, hi, budget)
            if found.complete or not (budget.cut_short or budget.tail_open):
                return found
            if budget.effort == 1:
                lo, hi = _moved_in(difference, lo, hi), _moved_in(difference, hi, lo)
            may_be_endless = budget.tail_open and math.inf in (-lo, hi)
            if may_be_endless and len(found.parts) >= _ENOUGH:
                return found
            budget.begin_round(4 * budget.effort)
    except TooHard:
        return found
    except OutOfBudget:
        return found._replace(out_of_budget=True)


def _one_round(difference: Node, lo: End, hi: End, budget: Budget) -> Preimage:
    with working_precision(PRECISIONS[budget.effort > 4]):
        answers = list(_zeros(difference, Point.at(lo), Point.at(hi), Charts(budget)))
        return Preimage(joined(filter(None, answers)), complete=None not in answers)


def _moved_in(difference: Node, end: End, other: End) -> End:
    """An end of an interval, moved past what plainly holds no zero. A staircase is then short enough.

    The new end is found by bisection on a ladder of places, evenly spaced in asinh(x).
    """

    def place(rung: int) -> Fraction:
        return Fraction(math.sinh(rung / _RUNGS if end < other else -rung / _RUNGS))

    def may_pass_a_zero(rung: int) -> bool:
        if (place(rung) <= end) if end < other else (place(rung) >= end):
            return False
        lo, hi = sorted((end, place(rung)))
        return not enclose(difference, Interval.between(lo, hi)).avoids_zero

    rungs = range(-710 * _RUNGS, 710 * _RUNGS)
    with working_precision():
        safe = rungs[: bisect_left(rungs, True, key=may_pass_a_zero)]
    found = place(safe[-1]) if safe else end
    return found if min(end, other) < found < max(end, other) else end


def _zeros(tree: Node, lo: Point, hi: Point, charts: Charts) -> Iterator[Part | None]:
    """The points and intervals where the tree is 0, from left to right, and None for each in doubt."""
    for region in domain_parts(tree, lo, hi, charts):
        whole = Part.only(region.lo) if region.is_point else Part(region.lo, region.hi)
        signed = [(whole, None)] if region.kind == "rough" else by_sign(region.tree, whole, charts)
        for part, sign in signed:
            if sign == 0:
                # The whole tree is asked again, so that a fault in a branch or a chart gives only a doubt.
                yield part if _may_be_zero(tree, part) else None
            elif sign is None and _may_be_zero(region.tree, part):
                yield None


def _may_be_zero(tree: Node, part: Part) -> bool:
    return not enclose(tree, part.lo.box if part.is_point else span(part.lo, part.hi)).avoids_zero
