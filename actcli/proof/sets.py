"""Sets of real numbers, as exact points and the intervals between them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from actcli.formula.tree import Node
from actcli.proof.charts import Charts
from actcli.proof.points import Point, compare, sign_at


class Part(NamedTuple):
    """A connected part of a set: an interval, by default open, or a single point."""

    lo: Point
    hi: Point
    has_lo: bool = False
    has_hi: bool = False

    @staticmethod
    def only(point: Point) -> "Part":
        return Part(point, point, True, True)

    @property
    def is_point(self) -> bool:
        return self.lo is self.hi


def joined(parts: Iterable[Part]) -> list[Part]:
    """The same set in as few parts as can be. They must come from left to right, and not overlap."""
    found: list[Part] = []
    for part in parts:
        if found and (found[-1].has_hi or part.has_lo) and not compare(found[-1].hi, part.lo):
            found[-1] = found[-1]._replace(hi=part.hi, has_hi=part.has_hi)
        else:
            found.append(part)
    return found


def by_sign(smooth: Node, part: Part, charts: Charts) -> Iterator[tuple[Part, int | None]]:
    """Cut a part at the zeros of a tree. Yields points and open intervals, each with the sign if known.

    Lemma: a continuous function is 0 at a point that has opposite signs on either side.

    Args:
        smooth: a branch that has a value throughout the part.
        part: a point, or an interval whose ends are left out.
        charts: where signs are found, and work is counted.
    """
    if part.is_point:
        yield part, sign_at(smooth, part.lo)
        return
    before = None
    for cell in charts.of(smooth, part.lo, part.hi, strict=True):
        if before:
            crosses = before.sign and cell.sign == -before.sign
            yield Part.only(cell.lo), 0 if crosses else sign_at(smooth, cell.lo)
        yield Part(cell.lo, cell.hi), cell.sign
        before = cell
