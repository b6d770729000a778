"""The running totals of a summary: how a block of values is tallied, and how tallies add up.

Turn numpy's warnings off before calling anything here.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from actcli.compute.summary.statistics import Statistics, count
from actcli.compute.summary.units import Block
from actcli.data import TASK, is_gap

Per = Literal["unit", "layer"] | None
_MOST_WAITING = 16


class Line(NamedTuple):
    """The statistics of one kind of value, such as a function's outputs, with an entry per unit."""

    label: str
    role: Literal["data", "function", "derivative"]
    statistics: Statistics
    entropies: np.ndarray | None = None  # how many rows have one, and their sum
    has_slopes: bool = False  # saturation was judged, on the slopes that training uses

    def dead(self) -> np.ndarray | None:
        """A unit is dead if its data never changes, or if a function is saturated at all its samples."""
        found = self.statistics
        if self.has_slopes:
            return (found.saturated == found.n) & (found.n > 0)
        return found.least == found.greatest if self.role == "data" else None

    def peak_unit(self) -> int | None:
        """The lowest unit that reaches the largest absolute value."""
        return int(self.statistics.peak.argmax()) if self.statistics.n.any() else None


class Tally(NamedTuple):
    """All that is counted of some samples of some units."""

    lines: list[Line]
    signs: np.ndarray  # for each unit, how many inputs are finite, and how many of those are above 0
    inputs: Statistics | None  # of all units together

    @staticmethod
    def of(parts: Sequence[Tally], are_other_units: bool = False) -> Tally:
        """The parts as one. They have other samples of the same units, or else lie side by side."""
        if len(parts) == 1:
            return parts[0]
        lines = [_combined(alike, are_other_units) for alike in zip(*(part.lines for part in parts))]
        signs = [part.signs for part in parts]
        inputs = [part.inputs for part in parts if part.inputs]
        return Tally(
            lines,
            np.hstack(signs) if are_other_units else np.sum(signs, 0),
            Statistics.merged(inputs) if inputs else None,
        )

    def pooled(self) -> Tally:
        """With all the units as one."""
        lines = [line._replace(statistics=line.statistics.pooled()) for line in self.lines]
        return Tally(lines, self.signs.sum(axis=1, keepdims=True), self.inputs)


def _combined(lines: Sequence[Line], are_other_units: bool) -> Line:
    combine = Statistics.joined if are_other_units else Statistics.merged
    entropies = [line.entropies for line in lines if line.entropies is not None]
    return lines[0]._replace(
        statistics=combine([line.statistics for line in lines]),
        entropies=np.sum(entropies, 0) if entropies else None,
        has_slopes=all(line.has_slopes for line in lines),
    )


class Total:
    """Adds up tallies in bounded memory. Small ones wait, since merging many at a time is far quicker."""

    def __init__(self, room: int = 4 * TASK) -> None:
        self._room = room  # about how many entries of each statistic may wait
        self._waiting: dict[int, list[Tally]] = {}  # by their first unit

    def add(self, block: Block, tally: Tally) -> None:
        """Two blocks must have the same units, or none in common."""
        parts = self._waiting.setdefault(block.units.start, [])
        parts.append(tally)
        if len(parts) > _MOST_WAITING or len(parts) * len(tally.lines) * tally.signs.size > self._room:
            parts[:] = [Tally.of(parts)]

    def tally(self) -> Tally:
        return Tally.of([Tally.of(parts) for parts in self._waiting.values()], are_other_units=True)


class Summary(NamedTuple):
    """What a table shows of one trace or layer. The tally is unit by unit only if that was asked for."""

    name: str
    size: int  # how many values it has, finite or not
    tally: Tally
    dead: list[np.ndarray | None]  # for each line, a mask of the units
    peak_units: list[int | None]  # for each line
    never_active: np.ndarray  # a mask of the units
    has_targets: bool = False  # the trace has a y, which the functions were compared with

    @staticmethod
    def of(name: str, size: int, tally: Tally, per: Per) -> Summary:
        """From a tally that is unit by unit."""
        finite, active = tally.signs
        return Summary(
            name,
            size,
            tally if per == "unit" else tally.pooled(),
            dead=[line.dead() for line in tally.lines],
            peak_units=[line.peak_unit() for line in tally.lines],
            never_active=(finite > 0) & (active == 0),
        )


def block_statistics(
    block: Block,
    values: np.ndarray,
    sources: Sequence[np.ndarray] = (),
    counted: np.ndarray | None = None,
    with_kurtosis: bool = False,
    **more: np.ndarray | None,
) -> Statistics:
    """The statistics of a block's finite values, unit by unit.

    Args:
        block: maps the values to units.
        values: the block's values.
        sources: the data that they came from, as it was read, so that it shows its gaps.
        counted: a mask of the values to count. None means all.
        with_kurtosis: whether to find that too.
        more: `saturated` and `errors`, as `Statistics.of` takes them.
    """
    valid = np.isfinite(values) if counted is None else np.isfinite(values) & counted
    boxes = {name: block.boxed(array) for name, array in more.items() if array is not None}
    if valid.all():
        return Statistics.of(block.boxed(values), None, with_kurtosis=with_kurtosis, **boxes)
    if sources:
        boxes["gaps"] = block.boxed(np.any([is_gap(source) for source in sources], axis=0))
    return Statistics.of(block.boxed(values), block.boxed(valid), with_kurtosis=with_kurtosis, **boxes)


def sign_counts(block: Block, x: np.ndarray) -> np.ndarray:
    """A tally's `signs`."""
    is_finite = np.isfinite(x)
    return np.array([count(block.boxed(is_finite)), count(block.boxed(is_finite & (x > 0)))])


def input_statistics(x: np.ndarray) -> Statistics:
    """A tally's `inputs`."""
    return block_statistics(Block(slice(0), slice(0, 1), 1), x)
