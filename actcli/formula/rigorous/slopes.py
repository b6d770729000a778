"""The slope of a tree at one point, be it a breakpoint or not. `formula.derivative` has the definition.

Each result is a `Limit`. If it is a tree, that is smooth, and is to be read at the point.
"""

import math
from contextlib import suppress
from typing import NamedTuple

from actcli.formula.derivative import derivative, derivatives
from actcli.formula.rigorous.algebra import simplify
from actcli.formula.rigorous.branches import Place, Undefined, branch
from actcli.formula.rigorous.limits import Limit, approaching, far_out, is_unknown, limit
from actcli.formula.rigorous.polynomials import TooHard, known
from actcli.formula.tree import ZERO, Node, X, substitute

_HIGHEST_ORDER = 3  # of the derivatives that are asked on which side of 0 a guard lies beside a point


class Side(NamedTuple):
    """The points just to one side of a point."""

    at: Place  # the signs at the point itself
    point: Node | None  # its closed form, if it has one
    direction: int  # -1 for the left, 1 for the right

    def sign(self, smooth: Node) -> int:
        """Lemma: beside a point, a smooth tree has the sign of its first Taylor term that is not 0."""
        term = smooth
        with suppress(Undefined, TooHard):
            for order in range(_HIGHEST_ORDER + 1):
                if sign := known(self.at.sign(branch(term, self.at))):
                    return sign * self.direction**order
                term = derivative(term)
        if simplify(smooth) is ZERO:
            return 0
        return known(far_out().sign(self._approaching(smooth)))

    def floor(self, smooth: Node) -> int:
        try:
            level = known(self.at.floor(branch(smooth, self.at)))
        except Undefined:
            return known(far_out().floor(self._approaching(smooth)))
        return level - (self.sign(smooth - level) < 0)

    def _approaching(self, smooth: Node) -> Node:
        if self.point is None:
            raise TooHard
        return approaching(smooth, self.point, self.direction)

    def limit(self, smooth: Node) -> Limit:
        """Lemma: a smooth tree is continuous wherever it has a value."""
        with suppress(Undefined, TooHard):
            return branch(smooth, self.at)
        return limit(smooth, self.point, self.direction) if self.point else math.nan

    def slope(self, smooth: Node, value: Node) -> Limit | None:
        """The one-sided derivative of a function that is `smooth` here and `value` at the point.

        None if it jumps. Lemma (mean value): if it does not, and its slope has a limit, that is the answer.
        """
        if not _are_equal(self.limit(smooth), value, self.at):
            return None
        found = self.limit(derivative(smooth))
        if is_unknown(found) and self.point:
            quotient = (smooth - substitute(value, {X: self.point})) / (X - self.point)
            return limit(quotient, self.point, self.direction)
        return found


def slope_at(tree: Node, order: int, at: Place, point: Node | None) -> Limit:
    """The slope of that order, or NaN at a kink where the chain rule gives none.

    Args:
        tree: the function.
        order: 1 or more.
        at: the signs and floors at the point.
        point: its closed form. Without one, no limit can be taken.

    Raises:
        Undefined: the tree has no value at the point.
        TooHard: it is in doubt whether the tree has a derivative there.
    """
    found: Limit | None = branch(tree, at)
    sides = _branches_beside(tree, at, point)
    for _ in range(order):
        if isinstance(found, Node):
            found = _shared([side.slope(smooth, found) for side, smooth in sides.items()], at)
        else:
            found = None
        sides = {side: derivative(smooth) for side, smooth in sides.items()}
    if found is not None:
        return found
    with suppress(Undefined):
        return branch(derivatives(tree, order)[-1], at)
    infinities = {side.limit(smooth) for side, smooth in sides.items()} & {-math.inf, math.inf}
    return infinities.pop() if len(infinities) == 1 else math.nan


def one_sided_slopes(tree: Node, at: Place, point: Node | None) -> dict[int, Limit | None]:
    """By direction, for each side on which the tree has values. None stands for a jump.

    The arguments, and what is raised, are those of `slope_at`.
    """
    value = branch(tree, at)
    sides = _branches_beside(tree, at, point)
    return {side.direction: side.slope(smooth, value) for side, smooth in sides.items()}


def _branches_beside(tree: Node, at: Place, point: Node | None) -> dict[Side, Node]:
    found = {}
    for side in (Side(at, point, -1), Side(at, point, 1)):
        with suppress(Undefined):
            found[side] = branch(tree, Place(side.sign, side.floor))
    return found


def _shared(slopes: list[Limit | None], at: Place) -> Limit | None:
    """The derivative, given the one-sided ones. None if there is none."""
    continuous = [slope for slope in slopes if slope is not None]
    if not slopes or len(continuous) < len(slopes):
        return None
    return continuous[0] if _are_equal(continuous[0], continuous[-1], at) else None


def _are_equal(a: Limit, b: Limit, at: Place) -> bool:
    if is_unknown(a) or is_unknown(b):
        raise TooHard
    if isinstance(a, Node) and isinstance(b, Node):
        return known(at.sign(a - b)) == 0
    return a == b
