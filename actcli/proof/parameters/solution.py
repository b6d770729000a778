"""The set of a parameter's values: found cell by cell along its line, and then checked by ordinary proofs."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

from actcli.data import Span
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.constants import place_at
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import ONE, ZERO, Node, X, const, substitute
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.parameters.separation import UNKNOWN, Separated, separations
from actcli.proof.parameters.weights import weight_bounds
from actcli.proof.parameters.windows import Conditions, window_conditions
from actcli.proof.partition import Hole
from actcli.proof.points import Point, compare, inside, simplest
from actcli.proof.sets import Part, by_sign, joined
from actcli.proof.verdict import prove
from actcli.results.checks import Verdict


class Family(NamedTuple):
    tree: Node  # with UNKNOWN for the parameter
    requirements: Sequence[Node]  # each is not 0 for the values that the parameter may take
    interval: Span
    direction: int
    strict: bool


class _Cuts(Exception):
    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


def solve(family: Family, seconds: float) -> list[Part] | None:
    """None if the set is not proved."""
    budget = Budget(seconds)
    with suppress(OutOfBudget):
        while True:
            with working_precision(PRECISIONS[budget.effort > 4]), suppress(TooHard, Hole):
                solver = _Solver(family, Charts(budget), seconds)
                return solver.checked(joined(solver.values()))
            if not (budget.cut_short or budget.tail_open) or budget.effort > 16:
                break
            budget.begin_round(4 * budget.effort)
    return None


class _Solver:
    def __init__(self, family: Family, charts: Charts, seconds: float) -> None:
        self.family, self.charts, self.seconds = family, charts, seconds

    def values(self) -> Iterator[Part]:
        waiting = [Part(Point.at(-math.inf), Point.at(math.inf))]
        while waiting:
            part = waiting.pop()
            self.charts.budget.spend_on(self.family.tree, 200)
            if part.lo is not part.hi:
                try:
                    yield from self._within(part)
                except _Cuts as cuts:
                    waiting += reversed(cuts.parts)
            elif part.lo.exact is None:
                raise TooHard
            elif self._passes(self._verdict(part.lo.exact)):
                yield part

    def _within(self, cell: Part) -> list[Part]:
        """Raises _Cuts if the form of the function changes inside the cell."""

        def sign(guard: Node) -> int:
            parts, signs = zip(*by_sign(guard, cell, self.charts))
            if None not in signs and len(parts) > 1:
                raise _Cuts(list(parts))
            return known(None if None in signs else signs[0])

        place = Place(sign, lambda u: None)
        if not self._is_allowed(X, place):
            return []
        for form in separations(self.family.tree, place):
            if _keeps_range(form, self.family.interval):
                return self._meeting(self._by_weight(form, cell), cell)
            if form.weighted is ZERO:
                with suppress(TooHard, Hole):
                    return self._meeting(self._by_window(form, cell), cell)
        raise TooHard

    def _is_defined(self, cell: Part, interval: Span) -> bool:
        """Lemma: once every argument and condition is a tree in u alone, a cell has one domain in u."""
        verdict = self._verdict(const(inside(cell.lo, cell.hi)), interval)
        if verdict == "unknown":
            raise TooHard
        return verdict != "undefined"

    def _by_weight(self, form: Separated, cell: Part) -> list[Conditions]:
        family = self.family
        if not self._is_defined(cell, family.interval):
            return []
        way, (lo, hi) = form.sign * family.direction, family.interval
        interval = (-hi, -lo) if form.is_mirrored else (lo, hi)
        bounds = weight_bounds(way * form.fixed, way * form.weighted, interval, family.strict, self.charts)
        return [] if bounds is None else [[(form.weight, bound) for bound in bounds]]

    def _by_window(self, form: Separated, cell: Part) -> list[Conditions]:
        family = self.family
        if not self._is_defined(cell, (-math.inf, math.inf)):
            raise TooHard
        ends = [None if isinstance(x, float) else form.scale * x + form.shift for x in family.interval]
        lo, hi = reversed(ends) if form.is_mirrored else ends
        tree = form.sign * family.direction * form.fixed
        return list(window_conditions(tree, lo, hi, family.strict, self.charts.budget))

    def _meeting(self, alternatives: list[Conditions], cell: Part) -> list[Part]:
        """The parts of the cell that meet one of the alternatives, which must exclude one another."""
        found: list[Part] = []
        for conditions in alternatives:
            wide, narrow = (joined(self._keeping(conditions, cell, is_wide)) for is_wide in (True, False))
            if len(wide) != len(narrow) or not all(map(_agree, wide, narrow)):
                raise TooHard
            found += narrow
        return sorted(found, key=lambda part: cmp_to_key(compare)(part.lo))

    def _keeping(self, conditions: Conditions, cell: Part, is_wide: bool) -> list[Part]:
        """Where each tree keeps its limit, at the loosest or the tightest that the limit may be."""
        parts = [cell]
        for tree, limit in conditions:
            margin = limit.side * tree - (limit.least if is_wide else limit.most)
            signed = [each for part in parts for each in by_sign(margin, part, self.charts)]
            parts = [part for part, sign in signed if known(sign) > 0 or (sign == 0 and not limit.is_flat)]
        return parts

    def _is_allowed(self, value: Node, place: Place) -> bool:
        try:
            return all(
                place.sign(branch(substitute(each, {UNKNOWN: value}), place))
                for each in self.family.requirements
            )
        except Undefined:
            return False

    def _verdict(self, value: Node, interval: Span | None = None) -> Verdict:
        if not self._is_allowed(value, place_at(value)):
            return "undefined"
        tree = substitute(self.family.tree, {UNKNOWN: value})
        return prove("", tree, *(interval or self.family.interval), self.seconds / 4)[0].verdict

    def _passes(self, verdict: Verdict) -> bool:
        if verdict == "unknown":
            raise TooHard
        strictly, weakly = (
            ("increasing", "non-decreasing")
            if self.family.direction > 0
            else ("decreasing", "non-increasing")
        )
        return verdict == strictly or (not self.family.strict and verdict in (weakly, "constant"))

    def checked(self, parts: list[Part]) -> list[Part]:
        """The prover, which knows nothing of parameters, must agree on both sides of each end."""
        ends = [
            Point.at(-math.inf),
            *(end for part in parts for end in (part.lo, part.hi)),
            Point.at(math.inf),
        ]
        for place, (lo, hi) in enumerate(pairwise(ends)):
            for value in _probes(lo, hi) if compare(lo, hi) else ():
                verdict = self._verdict(const(value))
                if verdict != "unknown" and self._passes(verdict) != bool(place % 2):
                    raise TooHard
        return parts


def _keeps_range(form: Separated, interval: Span) -> bool:
    """Whether u covers one range, but for its sign, whatever the parameter is."""
    finite = [end for end in interval if not isinstance(end, float)]
    return not finite or (form.shift is ZERO and (form.scale is ONE or not any(finite)))


def _probes(lo: Point, hi: Point) -> list[Fraction]:
    """Simple numbers between two points: one close to each that is finite."""
    middle = inside(lo, hi)
    found = []
    for end in (end for end in (lo.hi, hi.lo) if not isinstance(end, float)):
        step = (middle - end) / 100
        found.append(simplest(*sorted((end + step, end + 2 * step))))
    return found or [middle]


def _agree(first: Part, second: Part) -> bool:
    ends = (first.lo, second.lo), (first.hi, second.hi)
    are_close = all(math.isclose(float(a), float(b), rel_tol=1e-14) for a, b in ends)
    return are_close and (first.has_lo, first.has_hi) == (second.has_lo, second.has_hi)
