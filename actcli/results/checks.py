"""A verdict on monotonicity, with its evidence."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

Verdict = Literal[
    "increasing", "non-decreasing", "constant", "non-increasing", "decreasing",
    "non-monotonic", "undefined", "unknown",
]  # fmt: skip
Basis = Literal["proof", "exhaustive", "samples", "model"]
DIRECTIONS = {1: "up", -1: "down", 0: "flat", None: "unknown"}


def monotonic_verdict(direction: int, strict: bool) -> Verdict:
    if not direction:
        return "constant"
    if strict:
        return "increasing" if direction > 0 else "decreasing"
    return "non-decreasing" if direction > 0 else "non-increasing"


class Piece(NamedTuple):
    start: float
    end: float
    direction: str


class Jump(NamedTuple):
    x: float
    size: float


class Witness(NamedTuple):
    """Decimals, because a dip can be too shallow or narrow for float64."""

    x: tuple[Decimal, ...]
    y: tuple[Decimal, ...]


class SameOutput(NamedTuple):
    x: tuple[float, float]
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
    verdict: Verdict
    basis: Basis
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
    maybe_flat: frozenset[Piece] = frozenset()  # pieces that go up or down, but not provably all the way
