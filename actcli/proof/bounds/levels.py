"""Whether a tree stays within a given level, which is much less work than finding its supremum."""

from fractions import Fraction

from flint import arb

from actcli.formula.rigorous.balls import working_precision
from actcli.formula.rigorous.branches import pruned
from actcli.formula.rigorous.intervals import INF, Interval, enclose, surely_defined
from actcli.formula.rigorous.taylor import taylor_enclosures
from actcli.formula.tree import Node, nodes
from actcli.proof.bounds.record import Record
from actcli.proof.bounds.search import PRECISION, Search
from actcli.proof.bounds.values import How, Reached
from actcli.proof.budget import Budget
from actcli.proof.points import Point

_SECONDS = 0.02  # trying 8 million inputs takes about five times this
_MARGIN = 1 + 2.0**-43  # so that a level which is exactly rparted can be proved


def stays_within(tree: Node, lo: Fraction, hi: Fraction, level: float) -> bool:
    """True proves that the tree is defined on [lo, hi], with a size of at most `level` to 12 digits."""
    level *= _MARGIN
    with working_precision(PRECISION):
        box = Interval.between(lo, hi)
        plain = pruned(tree, box)
        if surely_defined(plain, box) and enclose(plain, box).magnitude().hi <= level:
            return True
        if not any(part.op in ("select", "floor", "tie") for part in nodes(plain)):
            enclosures = taylor_enclosures(plain, lo, hi)
            if enclosures and enclosures[0].magnitude().hi <= level:
                return True
    search = Search(Budget(_SECONDS), at_hole=lambda hole: Reached(Interval(INF, INF), hole.lo, How.SAMPLE))
    search.record = record = _LevelRecord(level)
    return search.over(tree, Point.at(lo), Point.at(hi)).proved and not record.is_passed


class _LevelRecord(Record):
    """Drops all that is within the level, and everything once the level has been passed."""

    def __init__(self, level: float) -> None:
        super().__init__(of_size=True)
        self.level = arb(level)

    @property
    def is_passed(self) -> bool:
        return bool(self.least > self.level)

    def beats(self, height: arb) -> bool:
        return self.is_passed or bool(height <= self.level)
