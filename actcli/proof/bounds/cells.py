"""Where a cell is cut, and its enclosure beside an infinity or a singular point."""

import math
from fractions import Fraction
from typing import NamedTuple

from actcli.data import End
from actcli.formula.rigorous.asymptotics import Series, Tail
from actcli.formula.rigorous.intervals import WHOLE_LINE, Interval
from actcli.formula.rigorous.limits import approaching
from actcli.formula.rigorous.polynomials import TooHard
from actcli.formula.rigorous.scales import BOUNDED
from actcli.formula.tree import Node
from actcli.proof.budget import Budget
from actcli.proof.points import Point
from actcli.proof.subdivision import cut

_NEAR, _FARTHEST = 4, 2**1100  # in u; the second is past every float


class Approach(NamedTuple):
    """A cell near an infinity or a singular point, as near <= u <= far. x is side*u, or point + side/u.

    As u grows the cell nears a place where Taylor's theorem fails, and an asymptotic expansion holds.
    """

    point: Point | None
    side: int
    near: Fraction
    far: End

    @property
    def is_wide(self) -> bool:
        """Too wide for a Taylor polynomial, and to be cut in the middle."""
        return self.far > 8 * self.near

    def enclosure(self, tree: Node, length: int, budget: Budget) -> Interval:
        """Lemma: the tree is its limit plus the rest of its expansion. Enclosed apart, a rest of
        one sign shows that the limit is not passed, however slowly it is approached."""
        tail = Tail(self.near, length, self.far)
        try:
            series = tail.expand(approaching(tree, self.point.exact if self.point else None, self.side))
            if not series.terms or series.scale != BOUNDED:
                return tail.values(series)
            return tail.enclosed(series.terms[0][1]).plus(tail.values(Series(series.terms[1:], series.rest)))
        except TooHard:
            return WHOLE_LINE
        finally:
            budget.spend(2 * tail.steps + 100)

    def cut(self) -> Fraction | None:
        """The x to cut the cell at: by ratio, so that the reach grows. None beyond every float."""
        bits = int(self.near).bit_length()
        if self.far == math.inf:
            u = Fraction(2) ** max(bits + 1, 3 * bits // 2)
        else:
            u = Fraction(2) ** ((bits + int(self.far).bit_length()) // 2 - 1)
        if u > _FARTHEST:
            return None
        return self.point.ends[0] + self.side / u if self.point else self.side * u


def approach(a: Point, b: Point, singular: tuple[Point | None, Point | None]) -> Approach | None:
    """The cell as seen from a singular end of its part or from an infinity, if it is close to one."""
    left, right = singular
    if left and b.hi - left.lo <= Fraction(1, _NEAR):
        return Approach(left, 1, 1 / Fraction(b.hi - left.lo), _inverse(a.lo - left.hi))
    if right and right.hi - a.lo <= Fraction(1, _NEAR):
        return Approach(right, -1, 1 / Fraction(right.hi - a.lo), _inverse(right.lo - b.hi))
    if a.lo >= _NEAR:
        return Approach(None, 1, Fraction(a.lo), b.hi)
    return Approach(None, -1, Fraction(-b.hi), -a.lo) if b.hi <= -_NEAR else None


def _inverse(distance: End) -> End:
    return 1 / distance if distance > 0 else math.inf


def middle(a: Point, b: Point, seen: Approach | None) -> Fraction | None:
    """A number strictly inside the cell. None if the cell is too narrow or too far out to cut."""
    if a.hi < 0 < b.lo:
        return Fraction(0)
    if seen and seen.is_wide:
        found = seen.cut()
    elif a.finite and b.finite:
        found = cut(a.ends[1], b.ends[0]) if a.hi < b.lo else None
    else:
        found = Fraction(2 * _NEAR if a.finite else -2 * _NEAR)
    return found if found is not None and a.hi < found < b.lo else None
