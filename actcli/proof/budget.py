"""A count of work, so that a verdict never depends on the machine's speed."""

from actcli.formula.tree import Node, schedule

STEPS_PER_SECOND = 250_000  # a step is about one interval operation


class OutOfBudget(Exception):
    """All the steps have been spent."""


class Budget:
    """The steps that are left, and the effort of the current round.

    A proof is tried in rounds. Each search in a round stops at a size in proportion to `effort`, and
    says so in a flag, which tells the caller whether a round with more effort could do better.

    Args:
        seconds: the work allowed, in units of about a second.
    """

    def __init__(self, seconds: float) -> None:
        self.left = seconds * STEPS_PER_SECOND
        self.begin_round(1)

    def begin_round(self, effort: int) -> None:
        self.effort = effort
        self.cut_short = False  # a search of a finite interval stopped early
        self.tail_open = False  # a search towards infinity stopped

    def spend(self, steps: float) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfBudget

    def spend_on(self, tree: Node, steps_per_node: float = 1) -> None:
        self.spend(steps_per_node * (len(schedule((tree,))) + 4))
