"""What solving for a parameter finds: intervals of its values, or the cause of finding none."""

import re
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import ClassVar, Literal, NamedTuple

# The step that failed. `render/solutions.py` has a sentence for each.
Cause = Literal["form", "range", "tail", "slope", "parameter", "value", "end", "size", "contradiction"]


class Undecided(Exception):
    """The set of values is not proved.

    Args:
        cause: None if the budget ran out before any step failed.
        value: of the parameter, where the cause concerns a single one.
        out_of_budget: whether a larger budget may help.
    """

    def __init__(self, cause: Cause | None, value: float | None = None, out_of_budget: bool = False) -> None:
        self.cause, self.value, self.out_of_budget = cause, value, out_of_budget


class _End(float):
    """An end of an interval. Printed to fewer digits, it is rounded inwards, so that it stays inside."""

    rounding: ClassVar[str]

    def __format__(self, spec: str) -> str:
        digits = re.fullmatch(r"\.([1-9]\d*)g", spec)
        if not digits:
            return float.__format__(self, spec)
        return format(float(Context(int(digits[1]), self.rounding).plus(Decimal(repr(self)))), spec)


class LowerEnd(_End):
    rounding = ROUND_CEILING


class UpperEnd(_End):
    rounding = ROUND_FLOOR


class ValueRange(NamedTuple):
    """An interval of passing values, or a single one."""

    ends: tuple[float, float]
    included: tuple[bool, bool]  # whether each true end belongs
    exact: tuple[bool, bool]  # whether each end, as Python prints it, is the true one
    closed_form: str | None = None  # of a single value that no decimal equals
