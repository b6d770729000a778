"""The set of a parameter's values: found cell by cell along its line, and then checked by ordinary proofs.

The line of the parameter is cut wherever the form of the function changes. Each open cell is solved as a
whole, and each cut by a proof for that one value.
"""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

from actcli.data import Span
from actcli.formula.rigorous.balls import PRECISIONS, working_precision
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.constants import place_at
from actcli.formula.rigorous.intervals import Interval, surely_defined
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import ONE, ZERO, Node, X, const, nodes, substitute
from actcli.proof.budget import Budget, OutOfBudget
from actcli.proof.charts import Charts
from actcli.proof.parameters.separation import Separated, separations
from actcli.proof.parameters.terms import UNKNOWN, has_unknown, is_of_parameter, of_parameter
from actcli.proof.parameters.weights import bound_at, weight_bounds
from actcli.proof.parameters.windows import Conditions, window_conditions
from actcli.proof.partition import Hole, place_of
from actcli.proof.points import Point, compare, inside, simplest
from actcli.proof.sets import Part, by_sign, joined
from actcli.proof.verdict import prove
from actcli.results.checks import Check
from actcli.results.solutions import Cause, Undecided

_MOST_EFFORT = 64
_WHOLE_LINE = (-math.inf, math.inf)


class Family(NamedTuple):
    tree: Node  # with UNKNOWN for the parameter
    requirements: Sequence[Node]  # each is not 0 for the values that the parameter may take
    interval: Span  # of x
    direction: int  # 1 if it must never fall, and -1 if it must never rise
    strict: bool  # whether it must also never be flat


class _Cuts(Exception):
    """The form of the function changes inside a cell, so these parts of it must be solved one by one."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts


def solve(family: Family, seconds: float) -> list[Part]:
    """The values of the parameter for which the function passes, from left to right.

    Args:
        family: the function, and what it must do.
        seconds: the budget.

    Raises:
        Undecided: the set is not proved. It holds the cause.
    """
    budget, failure = Budget(seconds), Undecided(None)
    while True:
        try:
            with working_precision(PRECISIONS[budget.effort > 4]), _blaming("parameter"):
                solver = _Solver(family, Charts(budget), seconds)
                parts = joined(solver.values())
                solver.check(parts)
                return parts
        except OutOfBudget:
            failure.out_of_budget = True
            raise failure from None
        except Undecided as undecided:
            if not (budget.cut_short or budget.tail_open) or budget.effort == _MOST_EFFORT:
                raise
            failure = undecided
        budget.begin_round(4 * budget.effort)


@contextmanager
def _blaming(cause: Cause) -> Iterator[None]:
    """Names the step that failed."""
    try:
        yield
    except (TooHard, Hole):
        raise Undecided(cause) from None


class _Solver:
    def __init__(self, family: Family, charts: Charts, seconds: float) -> None:
        self.family, self.charts, self.seconds = family, charts, seconds

    def values(self) -> Iterator[Part]:
        waiting = [Part(Point.at(-math.inf), Point.at(math.inf))]
        while waiting:
            part = waiting.pop()
            self.charts.budget.spend_on(self.family.tree, 200)
            if not part.is_point:
                try:
                    yield from self._within(part)
                except _Cuts as cuts:
                    waiting += reversed(cuts.parts)
            elif self._passes_at(part.lo):
                yield part

    def _within(self, cell: Part) -> list[Part]:
        """The parts of an open cell that pass. Raises _Cuts if the form of the function changes in it."""
        cause: Cause = "form"

        def sign(guard: Node) -> int:
            nonlocal cause
            signed = self._signs(guard, cell)
            if signed is None:
                cause = "parameter"
                raise TooHard
            if len(signed) > 1:
                raise _Cuts([part for part, _ in signed])
            return signed[0][1]

        place = Place(sign, lambda u: None)
        if not self._is_allowed(X, place):
            return []
        for form in separations(self.family.tree, place):
            if _keeps_range(form, self.family.interval):
                return self._meeting(self._by_weight(form, cell), cell)
            cause = "range"
            if form.weighted is ZERO and (windows := self._by_window(form, cell)) is not None:
                return self._meeting(windows, cell)
        raise Undecided(cause)

    def _signs(self, tree: Node, part: Part) -> list[tuple[Part, int]] | None:
        """A part of the parameter's line, cut by the sign of a tree. None if any of it is in doubt."""
        if any(step.op == "floor" for step in nodes(tree)):
            return None
        found = []
        for piece, sign in by_sign(tree, part, self.charts):
            if sign is None:
                return None
            found.append((piece, sign))
        return found

    def _is_defined(self, cell: Part, interval: Span) -> bool:
        """Lemma: once every argument and condition is a tree in u alone, a cell has one domain in u."""
        value = inside(cell.lo, cell.hi)
        tree = substitute(self.family.tree, {UNKNOWN: const(value)})
        if surely_defined(tree, Interval.between(*interval)):
            return True
        check = self._prove(tree, interval)
        if check.verdict == "unknown":
            raise Undecided("value", float(value), check.out_of_budget)
        return check.verdict != "undefined"

    def _by_weight(self, form: Separated, cell: Part) -> list[Conditions]:
        """For a form whose range of u is the same throughout the cell."""
        family = self.family
        if not self._is_defined(cell, family.interval):
            return []
        way, (lo, hi) = form.sign * family.direction, family.interval
        interval = (-hi, -lo) if form.is_mirrored else (lo, hi)
        try:
            bounds = weight_bounds(
                way * form.fixed, way * form.weighted, interval, family.strict, self.charts
            )
        except (TooHard, Hole):
            raise Undecided("tail" if self.charts.budget.tail_open else "slope") from None
        except OutOfBudget:
            if self.charts.budget.tail_open:
                raise Undecided("tail", out_of_budget=True) from None
            raise
        return [] if bounds is None else [[(form.weight, bound) for bound in bounds]]

    def _by_window(self, form: Separated, cell: Part) -> list[Conditions] | None:
        """For a form with no Q, whose range of u moves. None if P has a hole, a jump or endless turns."""
        family = self.family
        if not self._is_defined(cell, _WHOLE_LINE):
            return None
        ends = [None if isinstance(x, float) else form.scale * x + form.shift for x in family.interval]
        lo, hi = reversed(ends) if form.is_mirrored else ends
        tree = form.sign * family.direction * form.fixed
        try:
            return list(window_conditions(tree, lo, hi, family.strict, self.charts.budget))
        except (TooHard, Hole):
            return None

    def _meeting(self, alternatives: list[Conditions], cell: Part) -> list[Part]:
        """The parts of the cell that meet one of the alternatives, which must exclude one another.

        A bound may be known only to lie in a tiny interval. The values that meet it at its tightest
        surely pass, and are the answer if those that meet it at its loosest are the same to 14 digits.
        """
        found: list[Part] = []
        for conditions in alternatives:
            wide = self._keeping(conditions, cell, is_wide=True)
            narrow = self._keeping(conditions, cell, is_wide=False)
            if len(wide) != len(narrow) or not all(map(_agree, wide, narrow)):
                raise Undecided("end")
            found += narrow
        return sorted(found, key=lambda part: cmp_to_key(compare)(part.lo))

    def _keeping(self, conditions: Conditions, cell: Part, is_wide: bool) -> list[Part]:
        """Where each tree keeps its limit, at the loosest or the tightest that the limit may be."""
        parts = [cell]
        for tree, limit in conditions:
            margin = limit.side * tree - (limit.least if is_wide else limit.most)
            passing = (1,) if limit.is_flat else (0, 1)
            parts = [piece for part in parts for piece in self._with_sign(margin, passing, part)]
        return joined(parts)

    def _with_sign(self, tree: Node, signs: tuple[int, ...], part: Part) -> list[Part]:
        signed = self._signs(tree, part)
        if signed is None:
            raise Undecided("parameter")
        return [piece for piece, sign in signed if sign in signs]

    def _is_allowed(self, value: Node, place: Place) -> bool:
        """Whether the catalogue's functions take this value of the parameter."""
        conditions = (substitute(condition, {UNKNOWN: value}) for condition in self.family.requirements)
        try:
            return all(known(place.sign(branch(condition, place))) for condition in conditions)
        except Undefined:
            return False

    def _passes_at(self, point: Point) -> bool:
        if point.exact:
            is_allowed = self._is_allowed(point.exact, place_at(point.exact))
            tree = substitute(self.family.tree, {UNKNOWN: point.exact})
        else:
            is_allowed = self._is_allowed(X, place_of(point))
            tree = _with_rational_parts(self.family.tree, point)
        if not is_allowed:
            return False
        if has_unknown(tree):
            raise Undecided("value", float(point))
        check = self._prove(tree, self.family.interval)
        if check.verdict == "unknown" and not check.witness:
            raise Undecided("value", float(point), check.out_of_budget)
        return check.verdict in self._passing_verdicts()

    def _prove(self, tree: Node, interval: Span) -> Check:
        return prove("", tree, *interval, self.seconds / 4)[0]

    def _passing_verdicts(self) -> tuple[str, ...]:
        if self.family.direction > 0:
            verdicts = ("increasing", "non-decreasing", "constant")
        else:
            verdicts = ("decreasing", "non-increasing", "constant")
        return verdicts[:1] if self.family.strict else verdicts

    def check(self, parts: list[Part]) -> None:
        """The prover, which knows nothing of parameters, must not disagree on either side of any end."""
        first, last = map(Point.at, _WHOLE_LINE)
        ends = [first, *(end for part in parts for end in (part.lo, part.hi)), last]
        for index, (lo, hi) in enumerate(pairwise(ends)):
            if compare(lo, hi):
                for value in _probes(lo, hi):
                    self._check_value(value, should_pass=index % 2 == 1)

    def _check_value(self, value: Fraction, should_pass: bool) -> None:
        try:
            passes = self._passes_at(Point.at(value))
        except Undecided:
            return
        if passes != should_pass:
            assert not os.environ.get("ACTCLI_DEBUG"), f"the second check fails at {value}"
            raise Undecided("contradiction", float(value))


def _with_rational_parts(tree: Node, point: Point) -> Node:
    """The function at a value with no closed form, such as a root of a*a - 2.

    Each tree of the parameter that is a simple fraction there is replaced by it. That may leave none.
    """
    place, values = place_of(point), {}
    for part in filter(is_of_parameter, nodes(tree)):
        with suppress(TooHard, Undefined):
            value = bound_at(1, of_parameter(part, place), point)
            if value.least is value.most:
                values[part] = value.least
    return substitute(tree, values)


def _keeps_range(form: Separated, interval: Span) -> bool:
    """Whether u covers one range, but for its sign, whatever the parameter is."""
    finite = [end for end in interval if not isinstance(end, float)]
    return not finite or (form.shift is ZERO and (form.scale is ONE or not any(finite)))


def _probes(lo: Point, hi: Point) -> list[Fraction]:
    """Simple numbers between two points: one close to each that is finite."""
    middle = inside(lo, hi)
    found = []
    for end in (lo.hi, hi.lo):
        if not isinstance(end, float):
            step = (middle - end) / 100
            found.append(simplest(*sorted((end + step, end + 2 * step))))
    return found or [middle]


def _agree(first: Part, second: Part) -> bool:
    ends = (first.lo, second.lo), (first.hi, second.hi)
    are_close = all(math.isclose(float(a), float(b), rel_tol=1e-14) for a, b in ends)
    return are_close and (first.has_lo, first.has_hi) == (second.has_lo, second.has_hi)
