"""Apply functions to traces, and tally all that a summary shows in one pass."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from actcli.compute.gating import Results, multiplied
from actcli.compute.listing import need_every_logit
from actcli.compute.summary.narrow import Census, Lookup, is_narrow
from actcli.compute.summary.tally import (
    Line,
    Per,
    Summary,
    Tally,
    Total,
    block_statistics,
    input_statistics,
    sign_counts,
)
from actcli.compute.summary.units import Block, blocks, unit_count
from actcli.compute.values import PREFIXES, Evaluator, Precision
from actcli.data import TASK, Trace, is_gap
from actcli.frontends.functions import AnyFunction, VectorFunction
from actcli.parallel import in_order


def summarise_traces(
    traces: Sequence[Trace],
    axes: Sequence[int | None],
    functions: Sequence[AnyFunction],
    order: int,
    precision: Precision,
    saturation: float,
    per: Per,
) -> tuple[list[Summary], Evaluator]:
    """A summary of each trace, and the evaluator, which knows why any result is NaN.

    Args:
        traces: the inputs.
        axes: the axis of each trace's units, or None to take it as one unit.
        functions: what to apply. With none, the data itself is summarised.
        order: derivatives up to this get lines of their own.
        precision: how the functions are rounded.
        saturation: an input is saturated where |slope| is below this.
        per: which table the summaries are for.
    """
    needs_slopes = order or any(trace.times is not None for trace in traces)
    threshold = None if needs_slopes else saturation
    evaluator = Evaluator(functions, max(order, 1), precision, threshold)
    with np.errstate(all="ignore"):
        return _Summariser(evaluator, order, saturation, threshold, per)(traces, axes), evaluator


@dataclass(frozen=True)
class _Summariser:
    evaluator: Evaluator
    order: int
    saturation: float
    slope_threshold: float | None  # the evaluator's: `saturation`, unless the slopes' digits are needed
    per: Per

    def __call__(self, traces: Sequence[Trace], axes: Sequence[int | None]) -> list[Summary]:
        found: dict[int, Summary] = {}
        for place, trace in enumerate(traces):
            if is_narrow(trace) and not self.evaluator.has_vector:
                found[place] = self._narrow(trace, axes[place])
        rest = [place for place in range(len(traces)) if place not in found]
        found.update(zip(rest, self._by_blocks([(traces[place], axes[place]) for place in rest])))
        return [found[place] for place in range(len(traces))]

    def _by_blocks(
        self, traces: Sequence[tuple[Trace, int | None]], lookup: Lookup | None = None
    ) -> list[Summary]:
        def tally(task: tuple[int, Block]) -> tuple[int, Block, Tally]:
            trace, block = traces[task[0]][0], task[1]
            with np.errstate(all="ignore"):
                read, results = lookup(block.rows) if lookup else (trace.inputs[block.rows], None)
                return *task, self._tally(trace, block, read, results)

        tasks = [(place, block) for place, pair in enumerate(traces) for block in self._blocks(*pair)]
        summaries = []
        for place, tallies in groupby(in_order(tally, tasks, len(tasks) > len(traces)), lambda done: done[0]):
            trace, total = traces[place][0], Total()
            for _, block, part in tallies:
                total.add(block, part)
            summary = Summary.of(trace.name, math.prod(trace.x.shape), total.tally(), self.per)
            summaries.append(summary._replace(has_targets=trace.outputs is not None))
        return summaries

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
            lines.append(self._data_line(trace, block, read if y is None else y))
        if self.evaluator.functions:
            lines += self._function_lines(trace, block, read, x, y, results)
        if not self.per:
            return Tally(lines, np.zeros((2, 1), int), None)
        shows_inputs = self.per == "layer" and self.evaluator.functions
        return Tally(lines, sign_counts(block, x), input_statistics(x) if shows_inputs else None)

    def _data_line(self, trace: Trace, block: Block, data: np.ndarray) -> Line:
        statistics = block_statistics(block, data, [data], with_kurtosis=self.per == "layer")
        return Line("x" if trace.y is None else "y", "data", statistics)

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
        with_kurtosis = self.per == "layer"
        for function, (values, *slopes) in zip(self.evaluator.functions, results):
            counted = None if isinstance(function, VectorFunction) else finite  # a mask is a logit too
            errors = None if y is None else np.where(np.isfinite(y), abs(values - y), np.nan)
            saturated = abs(slopes[0]) < self.saturation
            statistics = block_statistics(
                block, values, sources, counted, with_kurtosis, saturated=saturated, errors=errors
            )
            has_slopes = not function.origin.unseen_backward
            yield Line(function.label, "function", statistics, _entropies(function, values), has_slopes)
            for prefix, slope in zip(PREFIXES[1 : self.order + 1], slopes):
                statistics = block_statistics(block, slope, sources, counted, with_kurtosis)
                yield Line(prefix + function.label, "derivative", statistics)

    def _narrow(self, trace: Trace, axis: int | None) -> Summary:
        """Of a trace with few distinct values, each of which is evaluated once."""
        census, own = Census(trace), self.evaluator
        x = own.precision.inputs(census.values)
        results = Evaluator(own.functions, own.order, own.precision, self.slope_threshold)(x)
        outputs = [x, *(orders[0] for orders in results)]
        if any((np.isnan(values) & ~np.isnan(census.values)).any() for values in outputs):
            return self._by_blocks([(trace, axis)])[0]  # so that the evaluator counts every NaN
        if self.per == "unit" or trace.y is not None or trace.times is not None:
            return self._by_blocks([(trace, axis)], census.lookup(results))[0]
        return self._by_counts(trace, axis, census, results)

    def _by_counts(self, trace: Trace, axis: int | None, census: Census, results: Results) -> Summary:
        """Each distinct value is tallied as a unit with one sample, and then weighted by its count."""
        x, size = self.evaluator.precision.inputs(census.values), math.prod(trace.x.shape)
        block = Block(slice(0), slice(0, len(x)), 1)
        lines, signs, inputs = self._tally(trace, block, census.values, results)
        weighted = [line._replace(statistics=line.statistics.repeated(census.counts)) for line in lines]
        if inputs:
            inputs = block_statistics(block, x).repeated(census.counts).pooled()
        if not self.per:
            return Summary(trace.name, size, Tally(weighted, signs, None).pooled(), [], [], np.zeros(0, bool))
        finite_x = np.where(np.isfinite(x), x, np.nan)
        return Summary(
            trace.name,
            size,
            Tally(weighted, signs * census.counts, inputs).pooled(),
            dead=[_dead_units(line, census, axis) for line in lines],
            peak_units=[_peak_unit(line, census, axis) for line in lines],
            never_active=census.units_where(axis, finite_x, lambda _, greatest: greatest <= 0),
        )


def _dead_units(line: Line, census: Census, axis: int | None) -> np.ndarray | None:
    """`Line.dead`, for a line that has an entry for each of the census's values in place of units."""
    found = line.statistics
    if line.has_slopes:
        return census.units_where(axis, np.where(found.n, found.saturated, np.nan), lambda low, _: low > 0)
    if line.role == "data":
        return census.units_where(axis, np.where(found.n, found.least, np.nan), np.equal)
    return None


def _peak_unit(line: Line, census: Census, axis: int | None) -> int | None:
    """`Line.peak_unit`, for such a line."""
    sizes = line.statistics.peak
    return census.first_unit_with(axis, sizes == sizes.max()) if line.statistics.n.any() else None


def _entropies(function: AnyFunction, values: np.ndarray) -> np.ndarray | None:
    if not isinstance(function, VectorFunction):
        return None
    from actcli.compute.vectors import entropy

    nats = entropy(function, values)
    return np.array([np.isfinite(nats).sum(), math.fsum(nats[np.isfinite(nats)])])
