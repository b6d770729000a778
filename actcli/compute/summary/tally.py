"""One pass over the traces, for all that a summary shows."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from actcli.compute.gating import Results, multiplied
from actcli.compute.listing import need_every_logit
from actcli.compute.summary.narrow import Census, Lookup, is_narrow
from actcli.compute.summary.slopes import by_cells
from actcli.compute.summary.statistics import Statistics, count
from actcli.compute.summary.units import Block, blocks, unit_count
from actcli.compute.values import PREFIXES, Evaluator
from actcli.data import TASK, Trace, is_gap
from actcli.frontends.functions import AnyFunction, VectorFunction
from actcli.parallel import in_order

Per = Literal["unit", "layer"] | None
_MOST_WAITING = 16


class Line(NamedTuple):
    """About one kind of value, with an entry per unit."""

    label: str
    role: Literal["data", "function", "derivative"]
    statistics: Statistics
    entropies: np.ndarray | None = None  # how many rows have one, and their sum

    def dead(self) -> np.ndarray | None:
        """A unit is dead if its data never changes, or if a function is saturated at all its samples."""
        found = self.statistics
        if self.role == "function":
            return (found.saturated == found.n) & (found.n > 0)
        return found.least == found.greatest if self.role == "data" else None

    def dead_in(self, census: Census, axis: int | None) -> np.ndarray | None:
        """By the same rule, if the line has an entry for each of the census's values in place of units."""
        found = self.statistics
        if self.role == "function":
            return census.units_where(
                axis, np.where(found.n, found.saturated, np.nan), lambda low, _: low > 0
            )
        values = np.where(found.n, found.least, np.nan)
        return census.units_where(axis, values, np.equal) if self.role == "data" else None


class Tally(NamedTuple):
    lines: list[Line]
    signs: np.ndarray  # for each unit, how many inputs are finite, and how many of those are above 0
    inputs: Statistics | None  # of all units together

    @staticmethod
    def of(parts: Sequence[Tally], are_other_units: bool = False) -> Tally:
        """The parts have other samples of the same units, or else lie side by side."""
        if len(parts) == 1:
            return parts[0]
        lines, combine = [], Statistics.joined if are_other_units else Statistics.merged
        for alike in zip(*(part.lines for part in parts)):
            entropies = None if alike[0].entropies is None else np.sum([each.entropies for each in alike], 0)
            statistics = combine([each.statistics for each in alike])
            lines.append(alike[0]._replace(statistics=statistics, entropies=entropies))
        signs, inputs = [part.signs for part in parts], [part.inputs for part in parts if part.inputs]
        return Tally(
            lines,
            np.hstack(signs) if are_other_units else np.sum(signs, 0),
            Statistics.merged(inputs) if inputs else None,
        )


class Summary(NamedTuple):
    """Of a trace. The tally is unit by unit only if that was asked for; the two masks always are."""

    trace: Trace
    tally: Tally
    dead: list[np.ndarray | None]  # for each line
    never_active: np.ndarray


@dataclass(frozen=True)
class Summariser:
    """Call it with numpy's warnings off."""

    evaluator: Evaluator
    order: int  # derivatives up to this get lines of their own
    saturation: float
    slope_threshold: float | None  # the evaluator's: `saturation`, unless the slopes' digits are needed
    per: Per

    def __call__(self, traces: Sequence[Trace], axes: Sequence[int | None]) -> list[Summary]:
        found: dict[int, Summary] = {}
        for place, trace in enumerate(traces):
            if is_narrow(trace) and not self.evaluator.has_vector:
                found[place] = self._narrow(trace, axes[place])
        rest = [place for place in range(len(traces)) if place not in found]
        lookup = by_cells(self.evaluator, [traces[place] for place in rest])
        found.update(zip(rest, self._by_blocks([(traces[place], axes[place]) for place in rest], lookup)))
        return [found[place] for place in range(len(traces))]

    def _by_blocks(
        self, traces: Sequence[tuple[Trace, int | None]], lookup: Lookup | None = None
    ) -> list[Summary]:
        def tally(task: tuple[int, Block]) -> tuple[int, Block, Tally]:
            trace, block = traces[task[0]][0], task[1]
            with np.errstate(all="ignore"):
                read, results = lookup(trace, block.rows) if lookup else (trace.inputs[block.rows], None)
                return *task, self._tally(trace, block, read, results)

        tasks = [(place, block) for place, each in enumerate(traces) for block in self._blocks(*each)]
        by_trace = groupby(in_order(tally, tasks, len(tasks) > len(traces)), lambda found: found[0])
        return [self._finished(traces[place][0], _total(each[1:] for each in own)) for place, own in by_trace]

    def _blocks(self, trace: Trace, axis: int | None) -> list[Block]:
        # Merging costs in proportion to the units, so blocks are larger where there are many.
        rows = self.evaluator.blocks(trace, min(max(TASK, 64 * unit_count(trace, axis)), 4 * TASK))[0]
        return blocks(trace, axis, rows.stop)

    def _tally(self, trace: Trace, block: Block, read: np.ndarray, results: Results | None) -> Tally:
        """`read` holds the block's inputs as they were read, and `results` the evaluator's, if at hand."""
        if self.evaluator.has_vector:
            need_every_logit(trace, block.rows, is_gap(read))
        y = None if trace.outputs is None else trace.outputs[block.rows]
        x, lines = self.evaluator.inputs(read), []
        if trace.y is not None or not self.evaluator.functions:
            data = read if y is None else y
            lines.append(Line("x" if trace.y is None else "y", "data", _statistics(block, data, [data])))
        if self.evaluator.functions:
            lines += self._function_lines(trace, block, read, x, y, results)
        if not self.per:
            return Tally(lines, np.zeros((2, 1), int), None)
        is_finite = np.isfinite(x)
        signs = np.array([count(block.boxed(is_finite)), count(block.boxed(is_finite & (x > 0)))])
        if self.per == "unit" or not self.evaluator.functions:
            return Tally(lines, signs, None)
        return Tally(lines, signs, _statistics(block._replace(units=slice(0, 1), run=1), x))

    def _function_lines(
        self,
        trace: Trace,
        block: Block,
        read: np.ndarray,
        x: np.ndarray,
        y: np.ndarray | None,
        results: Results | None,
    ) -> Iterator[Line]:
        sources, finite, factors = [read], np.isfinite(read), None
        if trace.times is not None:
            sources.append(factors := trace.times[block.rows])
            finite, factors = finite & np.isfinite(factors), self.evaluator.inputs(factors, "times")
        results = multiplied(self.evaluator, x, factors, results)
        for function, (values, *slopes) in zip(self.evaluator.functions, results):
            counted = None if isinstance(function, VectorFunction) else finite  # a mask is a logit too
            errors = None if y is None else np.where(np.isfinite(y), abs(values - y), np.nan)
            saturated = abs(slopes[0]) < self.saturation
            statistics = _statistics(block, values, sources, counted, saturated=saturated, errors=errors)
            yield Line(function.label, "function", statistics, _entropies(function, values))
            for prefix, slope in zip(PREFIXES[1 : self.order + 1], slopes):
                yield Line(prefix + function.label, "derivative", _statistics(block, slope, sources, counted))

    def _finished(self, trace: Trace, tally: Tally) -> Summary:
        finite, active = tally.signs
        dead, never_active = [line.dead() for line in tally.lines], (finite > 0) & (active == 0)
        return Summary(trace, tally if self.per == "unit" else _pooled(tally), dead, never_active)

    def _narrow(self, trace: Trace, axis: int | None) -> Summary:
        census, own = Census(trace), self.evaluator
        x = own.precision.inputs(census.values)
        results = Evaluator(own.functions, own.order, own.precision, self.slope_threshold)(x)
        outputs = [x, *(orders[0] for orders in results)]
        if any((np.isnan(each) & ~np.isnan(census.values)).any() for each in outputs):
            return self._by_blocks([(trace, axis)])[0]  # so that the evaluator counts each of them
        if self.per == "unit" or trace.y is not None or trace.times is not None:
            return self._by_blocks([(trace, axis)], census.lookup(results))[0]
        # Each distinct value is tallied as a unit with one sample, and then weighted by its count.
        block = Block(slice(0), slice(0, len(x)), 1)
        each = self._tally(trace, block, census.values, results)
        weighted = [line._replace(statistics=line.statistics.repeated(census.counts)) for line in each.lines]
        if not self.per:
            return Summary(trace, _pooled(each._replace(lines=weighted)), [], np.zeros(0, bool))
        inputs = _statistics(block, x).repeated(census.counts).pooled()
        tally = _pooled(Tally(weighted, each.signs * census.counts, inputs if own.functions else None))
        never_active = census.units_where(
            axis, np.where(np.isfinite(x), x, np.nan), lambda _, most: most <= 0
        )
        return Summary(trace, tally, [line.dead_in(census, axis) for line in each.lines], never_active)


def _statistics(
    block: Block,
    values: np.ndarray,
    sources: Sequence[np.ndarray] = (),
    counted: np.ndarray | None = None,
    **more: np.ndarray | None,
) -> Statistics:
    """Of the finite values, among those that are `counted`. The `sources`, as read, show their gaps."""
    valid = np.isfinite(values) if counted is None else np.isfinite(values) & counted
    boxes = {name: block.boxed(each) for name, each in more.items() if each is not None}
    if valid.all():
        return Statistics.of(block.boxed(values), None, **boxes)
    gaps = block.boxed(np.any([is_gap(each) for each in sources], axis=0)) if sources else None
    return Statistics.of(block.boxed(values), block.boxed(valid), gaps=gaps, **boxes)


def _total(tallies: Iterable[tuple[Block, Tally]]) -> Tally:
    """Of one trace. Small tallies wait, since they are far quicker to merge many at a time."""
    waiting: dict[int, list[Tally]] = {}  # by their first unit
    for block, tally in tallies:
        parts = waiting.setdefault(block.units.start, [])
        parts.append(tally)
        if len(parts) > _MOST_WAITING or len(parts) * len(tally.lines) * tally.signs.size > 4 * TASK:
            parts[:] = [Tally.of(parts)]
    return Tally.of([Tally.of(parts) for parts in waiting.values()], are_other_units=True)


def _pooled(tally: Tally) -> Tally:
    lines = [line._replace(statistics=line.statistics.pooled()) for line in tally.lines]
    return Tally(lines, tally.signs.sum(axis=1, keepdims=True), tally.inputs)


def _entropies(function: AnyFunction, values: np.ndarray) -> np.ndarray | None:
    if not isinstance(function, VectorFunction):
        return None
    from actcli.compute.vectors import entropy

    nats = entropy(function, values)
    return np.array([np.isfinite(nats).sum(), math.fsum(nats[np.isfinite(nats)])])
