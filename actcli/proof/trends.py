"""Rules for intervals with too many breakpoints or turns to chart: staircases and periodic tails.

They find the direction of a function from those of its parts. Each rule works on a closed interval, and
shows as it goes that the tree has a value there. A rule that does not apply gives None.
"""

import math
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from flint import arb

from actcli.data import End
from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import to_fraction
from actcli.formula.rigorous.branches import pruned
from actcli.formula.rigorous.intervals import Interval, enclose, surely_defined
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import Node, X, fold, nodes, substitute
from actcli.proof.budget import Budget
from actcli.proof.partition import Hole, Partition, Subinterval, partition
from actcli.proof.periods import beyond_period, repeats
from actcli.proof.points import Point

_MOST_DOUBTS = 8  # more unknown intervals than this are tried as one
_DEEPEST = 25  # rules applied one inside another


class Trend(NamedTuple):
    """How a monotonic function runs."""

    direction: int  # 1 if it never falls, -1 if it never rises, and 0 if it is constant
    strict: bool  # whether it is known never to be flat


def trend_on(tree: Node, lo: End, hi: End, budget: Budget) -> Trend | None:
    """The trend of a function on [lo, hi], if it is shown to have one."""
    return _Rules(lo, hi, budget).part(tree)


def overall(found: Partition) -> Trend | None:
    """The trend of a whole partition.

    Lemma: a function is monotonic if all its intervals and jumps are known, and none opposes another.
    It is strictly so if every interval is.
    """
    directions = found.directions() - {0}
    if directions not in ({1}, {-1}, set()):
        return None
    strict = all(interval.direction and interval.strict for interval in found.intervals)
    return Trend((1 in directions) - (-1 in directions), strict)


def with_trends(found: Partition, tree: Node, budget: Budget, depth: int = 0) -> Partition:
    """The partition of a tree, with as many of its unknown intervals settled as the rules allow."""
    doubts = [i for i, interval in enumerate(found.intervals) if interval.direction is None]
    runs = [(i, i) for i in doubts] if len(doubts) <= _MOST_DOUBTS else [(doubts[0], doubts[-1])]
    for first, last in reversed(runs):  # from the right, so that a merge moves no index that is to come
        found = _with_run_settled(found, first, last, tree, budget, depth)
    return found


def _with_run_settled(
    found: Partition, first: int, last: int, tree: Node, budget: Budget, depth: int
) -> Partition:
    """With the intervals from `first` to `last` made one, if the rules find a trend across them."""
    intervals, breakpoints = found
    run = intervals[first : last + 1]
    branches = {interval.tree for interval in run} | {
        inner.tree for inner in breakpoints[first + 1 : last + 1]
    }
    smooth = branches.pop() if len(branches) == 1 else None
    trend = _Rules(run[0].lo.lo, run[-1].hi.hi, budget, depth).by_structure(smooth or tree)
    if trend is None:
        return found
    merged = Subinterval(run[0].lo, run[-1].hi, smooth, trend.direction, trend.strict or not trend.direction)
    left, right = breakpoints[first], breakpoints[last + 1]
    if smooth is None:  # the trend holds on the closed interval, so any jump at its ends goes its way
        left, right = left._replace(out=0), right._replace(into=0)
    return Partition(
        [*intervals[:first], merged, *intervals[last + 1 :]],
        [*breakpoints[:first], left, right, *breakpoints[last + 2 :]],
    )


def is_defined(tree: Node, lo: End, hi: End, budget: Budget) -> bool:
    """True proves that the tree has a value throughout [lo, hi].

    Lemma: a tree that repeats has a value everywhere if it has one throughout a period.
    """
    rules = _Rules(lo, hi, budget)
    if surely_defined(tree, rules.box):
        return True
    period = rules.one_period(pruned(tree, rules.box))
    if period is None:
        return False
    return all(interval.tree for interval in period.intervals) and all(end.tree for end in period.breakpoints)


def _together(*trends: Trend | None) -> Trend | None:
    """Lemma: a sum runs the way that its terms share, and strictly if one of them does."""
    known = [trend for trend in trends if trend]
    directions = {trend.direction for trend in known} - {0}
    if len(known) < len(trends) or len(directions) > 1:
        return None
    return Trend(directions.pop() if directions else 0, any(trend.strict for trend in known))


def _terms(tree: Node, budget: Budget) -> list[Node]:
    """The terms of a sum, however it is bracketed."""
    terms, stack = [], [(tree, False)]
    while stack:
        budget.spend(1)  # shared sums can make the terms exponentially many
        part, negated = stack.pop()
        if part.op in ("add", "neg"):
            stack += [(arg, negated != (part.op == "neg")) for arg in reversed(part.args)]
        else:
            terms.append(-part if negated else part)
    return terms


def _total(terms: list[Node]) -> Node:
    """Their sum. Terms that cancel stay in it, because they may have holes."""
    return reduce(partial(fold, "add"), terms)


def _has(tree: Node, *ops: str) -> bool:
    return any(part.op in ops and part.varies for part in nodes(tree))


def _has_steps_or_waves(tree: Node) -> bool:
    return _has(tree, "floor", "sin", "cos")


class _Rules:
    """The rules, on [lo, hi]. `depth` counts the rules that are waiting on these."""

    def __init__(self, lo: End, hi: End, budget: Budget, depth: int = 0) -> None:
        self.lo, self.hi, self.budget, self.depth = lo, hi, budget, depth
        self.box = Interval.between(lo, hi)

    def by_structure(self, tree: Node) -> Trend | None:
        """The trend from the first rule that gives one."""
        self.budget.spend_on(tree, 20)
        tree = pruned(tree, self.box)
        if not tree.varies or tree is X:
            return Trend(int(tree is X), tree is X) if surely_defined(tree, self.box) else None
        rules = (self._periodic, self._composition, self._sum, self._product, self._extreme, self._continuous)
        return next(filter(None, (rule(tree) for rule in rules)), None)

    def part(self, tree: Node) -> Trend | None:
        """The trend of a part, by any means: its partition, and the rules where that leaves doubt."""
        if self.depth == _DEEPEST:
            return None
        inner = _Rules(self.lo, self.hi, self.budget, self.depth + 1)
        if _has(tree, "floor") and (trend := inner.by_structure(tree)):
            return trend
        found = self._partition(tree, self.lo, self.hi)
        return found and overall(with_trends(found, tree, self.budget, inner.depth))

    def _partition(self, tree: Node, lo: End, hi: End) -> Partition | None:
        try:
            found = partition(tree, Point.at(lo), Point.at(hi), self.budget)
        except (Hole, TooHard):
            return None
        return found if found.intervals else None

    def one_period(self, tree: Node) -> Partition | None:
        length = beyond_period(tree)
        return self._partition(tree, Fraction(0), length) if length else None

    def _periodic(self, tree: Node) -> Trend | None:
        """Lemma: if f(x + p) - f(x) is constant, f runs everywhere as it does on all of [0, p]."""
        period = self.one_period(tree)
        return period and overall(period)

    def _composition(self, tree: Node) -> Trend | None:
        """Lemma: g(u) is monotonic if u is, and g is on the values of u, and g reads x only through u.

        floor is such a g, though never a strict one.
        """
        is_floor = tree.op == "floor"
        u = tree.args[0] if is_floor else self._outermost_inner_part(tree)
        inner = self.part(u) if u else None
        if u is None or inner is None:
            return None
        if is_floor:
            return Trend(inner.direction, False)
        values = enclose(u, self.box)
        on_values = _Rules(_end(values.lo, -1), _end(values.hi, 1), self.budget, self.depth)
        outer = on_values.part(substitute(tree, {u: X}))
        return outer and Trend(inner.direction * outer.direction, inner.strict and outer.strict)

    def _outermost_inner_part(self, tree: Node) -> Node | None:
        """A part, other than x, through which alone the tree reads x."""
        for u in reversed(nodes(tree)[:-1]):
            if u.varies and u is not X:
                self.budget.spend_on(tree, 0.1)
                if not _reads_x_outside(tree, u):
                    return u
        return None

    def _sum(self, tree: Node) -> Trend | None:
        """Terms are tried in two groups first, since x + sin(x) is monotonic and sin(x) is not."""
        terms = _terms(tree, self.budget)
        self.budget.spend(sum(len(nodes(term)) for term in terms))
        for belongs in (repeats, _has_steps_or_waves):
            chosen = [term for term in terms if belongs(term)]
            others = [term for term in terms if term not in chosen]
            if (
                chosen
                and others
                and (trend := _together(self.part(_total(chosen)), self.part(_total(others))))
            ):
                return trend
        return _together(*map(self.part, terms)) if len(terms) > 1 else None

    def _product(self, tree: Node) -> Trend | None:
        """Lemma: a*b changes by a times the change in b, plus b times the change in a.

        Each of those has a sign if one factor is monotonic, and the other never changes sign.
        """
        if tree.op not in ("mul", "div") or not all(arg.varies for arg in tree.args):
            return None
        a, b = tree.args[0], tree.args[1] if tree.op == "mul" else 1 / tree.args[1]
        return _together(self._change(a, b), self._change(b, a))

    def _change(self, moving: Node, other: Node) -> Trend | None:
        """The sign of one factor's change, times the other factor."""
        values = enclose(other, self.box)
        if not values.weak_sign:
            return None
        trend = self.part(moving)
        return trend and Trend(trend.direction * values.weak_sign, trend.strict and values.avoids_zero)

    def _extreme(self, tree: Node) -> Trend | None:
        """Lemma: the least or greatest of two parts that run one way does too, and strictly if both do."""
        if tree.op != "select":
            return None
        a, b, below, _, above = tree.args
        if {below, above} != {a, b} or not self._meets(tree):
            return None
        parts = self.part(a), self.part(b)
        trend = _together(*parts)
        return trend and Trend(trend.direction, all(part and part.strict for part in parts))

    def _continuous(self, tree: Node) -> Trend | None:
        """Lemma: a function with no jumps or holes follows the sign that its slope has in every branch."""
        if _has(tree, "floor") or not all(self._meets(part) for part in nodes(tree) if part.op == "select"):
            return None
        slope = enclose(derivative(tree), self.box)
        if not slope.weak_sign or not surely_defined(tree, self.box):
            return None
        return Trend(slope.weak_sign, slope.avoids_zero)

    def _meets(self, select: Node) -> bool:
        """Lemma: comparing a with b adds no jump if the branches become one tree when b is put for a."""
        self.budget.spend_on(select, 3)
        a, b, *branches = select.args
        untied = (a if branch.op == "tie" and branch.args == (a, b) else branch for branch in branches)
        return len({substitute(branch, {a: b}) for branch in untied}) == 1


def _reads_x_outside(tree: Node, u: Node) -> bool:
    reached, stack = set(), [tree]
    while stack:
        part = stack.pop()
        if part is not u and part not in reached:
            reached.add(part)
            stack += part.args
    return X in reached


def _end(value: arb, side: int) -> End:
    """The left (-1) or right (1) end of an interval as a Fraction, moved outwards if it is extreme."""
    is_further_from_zero = (value > 0) == (side > 0) and not value.is_zero()
    if not abs(value) < 1e300:
        return side * math.inf if is_further_from_zero else Fraction(-side * 10**299)
    if abs(value) < 1e-300:
        return Fraction(side, 10**299) if is_further_from_zero else Fraction(0)
    return to_fraction(value)
