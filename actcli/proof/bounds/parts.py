"""Cut a closed interval into the points and open intervals on which a tree is smooth or has no value."""

from fractions import Fraction
from functools import cmp_to_key
from typing import Literal, NamedTuple

from actcli.formula.rigorous.branches import pruned
from actcli.formula.tree import Node, X, interpret, node, nodes
from actcli.proof.bounds.forms import best_form
from actcli.proof.charts import Charts
from actcli.proof.partition import Hole, branch_at, smooth_intervals
from actcli.proof.points import Point, compare, span

_FEW_CUTS = 3  # a tree with more is halved first, so that a table of n segments costs n*log(n)


class Region(NamedTuple):
    """A point if `lo is hi`, and else an open interval.

    On a smooth or monotonic part, `tree` has a value throughout and is analytic. In a hole it has no value.
    Of a rough part nothing is known: it may hold too many breakpoints, or ones that could not be placed.
    """

    lo: Point
    hi: Point
    tree: Node
    kind: Literal["smooth", "monotonic", "rough", "hole"]

    @property
    def is_point(self) -> bool:
        return self.lo is self.hi


def parts(tree: Node, lo: Point, hi: Point, charts: Charts, closed: bool = True) -> list[Region]:
    """The partition of an interval, from left to right.

    For sqrt(x) on [-1, 1], the point -1 and (-1, 0) are holes. 0, (0, 1) and 1 are smooth.

    Args:
        tree: the function.
        lo: the left end.
        hi: the right end. If it equals `lo`, the partition is that one point.
        charts: where signs are found, and work is counted.
        closed: whether finite ends belong to the interval.
    """
    if not compare(lo, hi):
        return [part_at(tree, lo, charts)] if lo.finite else []
    found = _open_parts(tree, lo, hi, charts)
    if closed and lo.finite:
        found.insert(0, part_at(_near(tree, lo, lo), lo, charts))
    if closed and hi.finite:
        found.append(part_at(_near(tree, hi, hi), hi, charts))
    return found


def domain_parts(tree: Node, lo: Point, hi: Point, charts: Charts, closed: bool = True) -> list[Region]:
    """`parts` without the holes."""
    return [part for part in parts(tree, lo, hi, charts, closed) if part.kind != "hole"]


def part_at(tree: Node, point: Point, charts: Charts) -> Region:
    try:
        smooth = branch_at(tree, point, charts.budget)
    except Hole:
        return Region(point, point, tree, "hole")
    return Region(point, point, smooth or tree, "smooth" if smooth else "rough")


def _open_parts(tree: Node, lo: Point, hi: Point, charts: Charts) -> list[Region]:
    cuts = sorted({cut for part in nodes(tree) if (cut := _cut(part)) is not None and lo.hi < cut < hi.lo})
    if len(cuts) > _FEW_CUTS:
        charts.budget.spend_on(tree, 2)
        middle = Point.at(cuts[len(cuts) // 2])
        left, right = _near(tree, lo, middle), _near(tree, middle, hi)
        between = part_at(_near(left, middle, middle), middle, charts)
        return [*_open_parts(left, lo, middle, charts), between, *_open_parts(right, middle, hi, charts)]
    first, *others = _open_intervals(tree, lo, hi, charts)
    found = [first]
    for interval in others:
        found += part_at(tree, interval.lo, charts), interval
    return found


def _cut(tree: Node) -> Fraction | None:
    """The number that a select compares x with."""
    is_cut = tree.op == "select" and tree.args[0] is X and tree.args[1].op == "const"
    return tree.args[1].value if is_cut else None


def _near(tree: Node, lo: Point, hi: Point) -> Node:
    """The tree on [lo, hi], without the selects that compare x with a number outside it."""

    def step(old: Node, *args: Node) -> Node:
        cut = _cut(old)
        if cut is not None and not lo.lo <= cut <= hi.hi:
            return args[2] if cut > hi.hi else args[4]
        return old if args == old.args else node(old.op, *args)

    return interpret((tree,), step)[0]


def _open_intervals(tree: Node, lo: Point, hi: Point, charts: Charts) -> list[Region]:
    """The partition stops at the first hole that it meets. So go on from either side of that."""
    found, waiting = [], [(lo, hi)]
    while waiting:
        a, b = waiting.pop()
        try:
            intervals = smooth_intervals(tree, a, b, charts)
        except Hole as hole:
            found.append(Region(hole.lo, hole.hi, tree, "hole"))
            waiting += [(p, q) for p, q in ((a, hole.lo), (hole.hi, b)) if compare(p, q)]
            continue
        for start, end, smooth, *_ in intervals:
            if smooth:
                found.append(Region(start, end, best_form(smooth, start, end, charts.budget), "smooth"))
            else:
                found.append(Region(start, end, pruned(tree, span(start, end)), "rough"))
    return sorted(found, key=cmp_to_key(_by_left_end))


def _by_left_end(first: Region, second: Region) -> int:
    return compare(first.lo, second.lo)
