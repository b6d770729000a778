"""Every input at which a tree takes a given value, from the sign chart of the difference."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key
from typing import NamedTuple

from actcli.data import End, Span
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.intervals import Interval, enclose
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import Node, const, fold
from actcli.proof.bounds.parts import Region, parts
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.points import Point, compare, span
from actcli.proof.sets import Part, by_sign, joined

_ENOUGH = 8  # inputs found, after which a tail that may hold infinitely many is not followed further
_RUNGS = 2**40  # places to which an end may move, for each factor of e


class Preimage(NamedTuple):
    parts: list[Part]
    complete: bool


def preimage(tree: Node, level: Fraction, interval: Span, seconds: float) -> Preimage:
    """Outside its domain a tree takes no value."""
    found, budget, (lo, hi) = Preimage([], False), Budget(seconds), interval
    with suppress(TooHard, OutOfBudget):
        while True:
            with working_precision(PRECISIONS[budget.effort > 4]):
                answers = list(_search(tree, level, Point.at(lo), Point.at(hi), Charts(budget)))
                found = Preimage(joined([part for part in answers if part]), None not in answers)
            is_promising = budget.cut_short or budget.tail_open
            if found.complete or not is_promising or (budget.tail_open and len(found.parts) >= _ENOUGH):
                break
            if budget.effort == 1:
                lo, hi = _moved_in(tree - level, lo, hi), _moved_in(tree - level, hi, lo)
            budget.begin_round(4 * budget.effort)
    return found


def _moved_in(difference: Node, end: End, other: End) -> End:
    """An end of an interval, moved past what plainly holds no zero. A staircase is then short enough."""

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


def _search(tree: Node, level: Fraction, lo: Point, hi: Point, charts: Charts) -> Iterator[Part | None]:
    """The points and intervals at the level, from left to right, and None for each that is in doubt."""
    difference = fold("add", tree, const(-level))
    for start, end, branch, kind in _regions(difference, lo, hi, charts):
        part = Part.only(start) if start is end else Part(start, end)
        for each, sign in [(part, None)] if kind == "rough" else by_sign(branch, part, charts):
            if sign:
                continue
            box = each.lo.box if each.lo is each.hi else span(each.lo, each.hi)
            if sign == 0:
                # The whole tree is asked again, so that a fault in a branch or a chart gives only a doubt.
                yield None if enclose(difference, box).avoids_zero else each
            elif not enclose(branch, box).avoids_zero:
                yield None


def _regions(tree: Node, lo: Point, hi: Point, charts: Charts) -> list[Region]:
    """The points and intervals of the domain, from left to right."""

    def order(a: Region, b: Region) -> int:
        return compare(a.lo, b.lo) or compare(a.hi, b.hi)

    return sorted(
        (each for each in parts(tree, lo, hi, charts) if each.kind != "hole"), key=cmp_to_key(order)
    )
