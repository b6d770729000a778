"""Limits of a tree: at either infinity, or from one side of a point."""

import math
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache

from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.asymptotics import MOST_STEPS, Series, Tail
from actcli.formula.rigorous.balls import to_fraction, working_precision
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.scales import BOUNDED, compare
from actcli.formula.tree import ZERO, Node, X, schedule, substitute

Limit = Node | float  # a constant tree, an infinity, or NaN if none can be established
_START = Fraction(2**1100)  # past every float


def approaching(tree: Node, point: Node | None, side: int) -> Node:
    """The tree with x replaced so that, as x grows, its old x nears point + side*0, or side*inf."""
    return substitute(tree, {X: side * X if point is None else point + side / X})


class _FarOut:
    """Signs and floors for all x past the start, found within one allowance of work."""

    def __init__(self) -> None:
        self.left = MOST_STEPS

    def expansions(self, tree: Node) -> Iterator[tuple[Tail, Series]]:
        """Ever longer ones, while the allowance lasts."""
        for length, simplified in ((2, False), (4, False), (4, True), (10, False)):
            self.left -= len(schedule((tree,))) * (20 if simplified else 1)
            if self.left < 0:
                return
            tail = Tail(_START, length, allowance=self.left)
            try:
                series = tail.expand(simplify(tree) if simplified else tree)
            except TooHard:
                continue
            finally:
                self.left -= tail.steps
            yield tail, series

    def leading(self, tree: Node) -> tuple[Tail, Series] | None:
        """The first expansion that is long enough to show the sign, or else the longest one."""
        found = None
        for tail, series in self.expansions(tree):
            found = tail, series
            if tail.bound(series)[1].sign is not None:
                break
        return found

    def sign(self, tree: Node) -> int | None:
        if self.left < 0:
            raise TooHard
        found = self.leading(tree)
        return found[0].bound(found[1])[1].sign if found else None

    def floor(self, tree: Node) -> int | None:
        """Lemma: the floor is n where tree - n is never negative, and tree - n - 1 always is."""
        found = self.leading(tree)
        values = found[0].values(found[1]) if found else None
        if values is None or not values.magnitude().hi < 1e300:
            return None
        top = int(to_fraction(values.hi.floor()))
        levels = (
            n for n in (top, top - 1) if self.sign(tree - n) in (0, 1) and self.sign(tree - n - 1) == -1
        )
        return next(levels, None)


def far_out() -> Place:
    """The place where x is past every float."""
    far = _FarOut()
    return Place(far.sign, far.floor)


@lru_cache(maxsize=1024)
def limit(tree: Node, point: Node | None, side: int) -> Limit:
    """The limit of a tree from one side of a point, or at an infinity.

    Args:
        tree: the function.
        point: a constant, or None for an infinity.
        side: 1 for the right of the point or for +inf, and -1 for the left or for -inf.
    """
    with working_precision():
        far = _FarOut()
        with suppress(Undefined, TooHard):
            smooth = branch(approaching(tree, point, side), Place(far.sign, far.floor))
            for tail, series in far.expansions(smooth):
                if not is_unknown(found := _limit_of_series(tail, series)):
                    return found
    return math.nan


def is_unknown(found: Limit) -> bool:
    return isinstance(found, float) and math.isnan(found)


def _limit_of_series(tail: Tail, series: Series) -> Limit:
    """Lemma: a scale times a factor tends to 0 if the scale does and the factor is bounded; and to an
    infinity if the scale does and the factor stays clear of 0."""
    scale, factor = tail.bound(series)
    growth = compare(scale, BOUNDED)
    if factor.sign == 0:
        return ZERO
    if growth > 0:
        return math.inf if factor.lo > 0 else -math.inf if factor.hi < 0 else math.nan
    if not factor.bounded:
        return math.nan
    if growth < 0:
        return ZERO
    return series.terms[0][1] if series.terms else math.nan
