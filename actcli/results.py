"""What `compute` hands to `render`."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from types import MappingProxyType
from typing import Any, NamedTuple

Block = list[Any]  # an entry per column: an array, a list, or one text or None for all rows
DIRECTIONS = {1: "up", -1: "down", 0: "flat", None: "unknown"}


def monotonic_verdict(direction: int, strict: bool) -> str:
    if not direction:
        return "constant"
    if strict:
        return "increasing" if direction > 0 else "decreasing"
    return "non-decreasing" if direction > 0 else "non-increasing"


class Table(NamedTuple):
    """Each block is computed when it is called, so a table need not fit in memory."""

    columns: list[str]
    blocks: Sequence[Callable[[], Block]]
    rows: int
    is_costly: bool = False  # even a few rows take long enough to repay threads

    @staticmethod
    def of(records: Sequence[dict[str, Any]]) -> "Table":
        columns = list(dict.fromkeys(key for record in records for key in record))
        return Table(
            columns, [lambda: [[record.get(key) for record in records] for key in columns]], len(records)
        )


class UnitCount(NamedTuple):
    label: str
    dead: int
    units: int
    samples: int
    nonfinite: int


class Description(NamedTuple):
    function: str
    formula: str
    derivative: str = ""
    aliases: Sequence[str] = ()
    parameters: str = ""
    note: str = ""
    check: "Check | None" = None  # None for a vector function, which has none of what follows
    figures: Mapping[str, Any] = MappingProxyType({})  # by column name
    unproved: Sequence[str] = ()  # the figures that come from samples


class Piece(NamedTuple):
    start: float
    end: float
    direction: str


class Jump(NamedTuple):
    x: float
    size: float


class Witness(NamedTuple):
    """Decimals, because a dip can be too shallow or narrow for float64."""

    x: list[Decimal]
    y: list[Decimal]


class SameOutput(NamedTuple):
    x: list[float]
    y: float


class Steps(NamedTuple):
    n: int
    rises: int
    falls: int
    ties: int
    gaps: int = 0


class Check(NamedTuple):
    function: str
    interval: list[float]
    verdict: str
    basis: str
    turning_points: Sequence[float] = ()
    turning_points_complete: bool = False
    pieces: Sequence[Piece] = ()
    jumps: Sequence[Jump] = ()
    jumps_complete: bool = False
    witness: Witness | None = None
    same_output: SameOutput | None = None
    steps: Steps | None = None
    reason: str = ""  # why it is undefined or unknown, or what else qualifies the verdict
    out_of_budget: bool = False
