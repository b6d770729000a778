"""Rules for intervals with too many breakpoints or turns to chart: staircases and periodic tails.

Each rule works on a closed interval, and shows as it goes that the tree is defined there.
"""

import math
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from flint import arb

from actcli.formula.derivative import derivative
from actcli.formula.rigorous.balls import to_fraction
from actcli.formula.rigorous.branches import pruned
from actcli.formula.rigorous.intervals import Interval, enclose, surely_defined
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.tree import Node, X, fold, nodes, substitute
from actcli.proof.budget import Budget
from actcli.proof.partition import Hole, Partition, Subinterval, partition
from actcli.proof.periods import beyond_period, repeats
from actcli.proof.points import End, Point

_MOST_DOUBTS = 8  # more unknown intervals than this are tried as one
_DEEPEST = 25  # rules applied one inside another


class Trend(NamedTuple):
    direction: int
    strict: bool


def overall(found: Partition) -> Trend | None:
    """Lemma: a function is monotonic if all its intervals and jumps are known, and none opposes another.
    It is strictly so if every stretch is."""
    directions = {direction for direction, _, _ in found.moves()} - {0}
    if directions not in ({1}, {-1}, set()):
        return None
    strict = all(stretch.direction and stretch.strict for stretch in found.intervals)
    return Trend((1 in directions) - (-1 in directions), strict)


def with_trends(found: Partition, tree: Node, budget: Budget, depth: int = 0) -> Partition:
    """The survey with as many of its unknown intervals settled as the rules allow."""
    intervals, breakpoints = list(found.intervals), list(found.breakpoints)
    doubts = [i for i, stretch in enumerate(intervals) if stretch.direction is None]
    runs = [(i, i) for i in doubts] if len(doubts) <= _MOST_DOUBTS else [(doubts[0], doubts[-1])]
    for first, last in reversed(runs):
        run = intervals[first : last + 1]
        branches = {each.tree for each in run} | {each.tree for each in breakpoints[first + 1 : last + 1]}
        smooth = branches.pop() if len(branches) == 1 else None
        if trend := _Rules(run[0].lo.lo, run[-1].hi.hi, budget, depth).whole(smooth or tree):
            strict = trend.strict or not trend.direction
            intervals[first : last + 1] = [
                Subinterval(run[0].lo, run[-1].hi, smooth, trend.direction, strict)
            ]
            del breakpoints[first + 1 : last + 1]
            if smooth is None:  # the trend holds on the closed interval, so any jump at its ends goes its way
                breakpoints[first] = breakpoints[first]._replace(out=0)
                breakpoints[first + 1] = breakpoints[first + 1]._replace(into=0)
    return Partition(intervals, breakpoints)


def is_defined(tree: Node, lo: End, hi: End, budget: Budget) -> bool:
    """Lemma: a tree that repeats has a value everywhere if it has one throughout a period."""
    rules = _Rules(lo, hi, budget)
    if surely_defined(tree, rules.box):
        return True
    period = rules.one_period(pruned(tree, rules.box))
    return (
        period is not None
        and all(s.tree for s in period.intervals)
        and all(s.tree for s in period.breakpoints)
    )


def _together(*trends: Trend | None) -> Trend | None:
    """Lemma: a sum runs the way that its terms share, and strictly if one of them does."""
    known = [trend for trend in trends if trend]
    directions = {trend.direction for trend in known} - {0}
    if len(known) < len(trends) or len(directions) > 1:
        return None
    return Trend(directions.pop() if directions else 0, any(trend.strict for trend in known))


def _terms(tree: Node, budget: Budget) -> list[Node]:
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
    """Terms that cancel stay in it, because they may have holes."""
    return reduce(partial(fold, "add"), terms)


def _has(tree: Node, *ops: str) -> bool:
    return any(each.op in ops and each.varies for each in nodes(tree))


class _Rules:
    def __init__(self, lo: End, hi: End, budget: Budget, depth: int = 0) -> None:
        self.lo, self.hi, self.budget, self.depth = lo, hi, budget, depth
        self.box = Interval.between(lo, hi)

    def whole(self, tree: Node) -> Trend | None:
        self.budget.spend_on(tree, 20)
        tree = pruned(tree, self.box)
        if not tree.varies or tree is X:
            return Trend(int(tree is X), tree is X) if surely_defined(tree, self.box) else None
        rules = (self._periodic, self._composition, self._sum, self._product, self._extreme, self._continuous)
        return next(filter(None, (rule(tree) for rule in rules)), None)

    def part(self, tree: Node) -> Trend | None:
        if self.depth == _DEEPEST:
            return None
        inner = _Rules(self.lo, self.hi, self.budget, self.depth + 1)
        if _has(tree, "floor") and (trend := inner.whole(tree)):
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
        floor is such a g, though never a strict one."""
        if tree.op == "floor":
            inner = self.part(tree.args[0])
            return inner and Trend(inner.direction, False)
        for u in reversed(nodes(tree)[:-1]):
            if not u.varies or u is X:
                continue
            self.budget.spend_on(tree, 0.1)
            if not _reads_x_outside(tree, u):
                values = enclose(u, self.box)
                ends = (_end(values.lo, -1), _end(values.hi, 1))
                inner = self.part(u)
                outer = inner and _Rules(*ends, self.budget, self.depth).part(substitute(tree, {u: X}))
                return (
                    inner
                    and outer
                    and Trend(inner.direction * outer.direction, inner.strict and outer.strict)
                )
        return None

    def _sum(self, tree: Node) -> Trend | None:
        terms = _terms(tree, self.budget)
        self.budget.spend(sum(len(nodes(term)) for term in terms))
        for belongs in (repeats, lambda term: _has(term, "floor", "sin", "cos")):
            groups = [[term for term in terms if belongs(term) == side] for side in (True, False)]
            if all(groups) and (trend := _together(*(self.part(_total(group)) for group in groups))):
                return trend
        return _together(*map(self.part, terms)) if len(terms) > 1 else None

    def _product(self, tree: Node) -> Trend | None:
        """Lemma: a*b changes by a times the change in b, plus b times the change in a. Each of those has
        a sign if one factor is monotonic, and the other never changes sign."""
        if tree.op not in ("mul", "div") or not all(arg.varies for arg in tree.args):
            return None
        a, b = tree.args[0], tree.args[1] if tree.op == "mul" else 1 / tree.args[1]

        def change(moving: Node, other: Node) -> Trend | None:
            values = enclose(other, self.box)
            trend = self.part(moving) if values.weak_sign else None
            return trend and Trend(
                trend.direction * (values.weak_sign or 0), trend.strict and values.avoids_zero
            )

        return _together(change(a, b), change(b, a))

    def _extreme(self, tree: Node) -> Trend | None:
        """Lemma: the least or greatest of two parts that run one way does too, and strictly if both do."""
        if tree.op != "select" or {tree.args[2], tree.args[4]} != set(tree.args[:2]) or not self._meets(tree):
            return None
        parts = [self.part(side) for side in tree.args[:2]]
        trend = _together(*parts)
        return trend and Trend(trend.direction, all(part and part.strict for part in parts))

    def _continuous(self, tree: Node) -> Trend | None:
        """Lemma: a function with no jumps or holes follows the sign that its slope has in every branch."""
        if _has(tree, "floor") or not all(self._meets(each) for each in nodes(tree) if each.op == "select"):
            return None
        slope = enclose(derivative(tree), self.box)
        if not slope.weak_sign or not surely_defined(tree, self.box):
            return None
        return Trend(slope.weak_sign, slope.avoids_zero)

    def _meets(self, select: Node) -> bool:
        """Lemma: a select adds no jump if its branches become one tree when b is put for a."""
        self.budget.spend_on(select, 3)
        a, b, *branches = select.args
        plain = (a if each.op == "tie" and each.args == (a, b) else each for each in branches)
        return len({substitute(each, {a: b}) for each in plain}) == 1


def _reads_x_outside(tree: Node, u: Node) -> bool:
    reached, stack = set(), [tree]
    while stack:
        each = stack.pop()
        if each is not u and each not in reached:
            reached.add(each)
            stack += each.args
    return X in reached


def _end(value: arb, side: int) -> End:
    """An end of an interval as a Fraction, moved outwards if it is extreme."""
    outermost = (value > 0) == (side > 0) and not value.is_zero()
    if not abs(value) < 1e300:
        return side * math.inf if outermost else Fraction(-side * 10**299)
    if abs(value) < 1e-300:
        return Fraction(side, 10**299) if outermost else Fraction(0)
    return to_fraction(value)
