"""Values of 8 or 16 bits are few, so each is evaluated once, and then counted or looked up."""

import math
from collections.abc import Callable
from typing import Protocol, runtime_checkable

import numpy as np

from actcli.compute.gating import Results
from actcli.compute.summary.statistics import SAMPLES
from actcli.compute.summary.units import Block, blocks, unit_count
from actcli.data import Rows, Trace, row_blocks
from actcli.parallel import in_order

Lookup = Callable[[slice], tuple[np.ndarray, Results]]
_WORTH_COUNTING = 1 << 18  # values
_BLOCK = 1 << 21


@runtime_checkable
class Stored(Rows, Protocol):
    """Rows that can also be had in the type that they were saved in."""

    dtype: np.dtype

    def as_stored(self, rows: slice) -> np.ndarray: ...

    def decode(self, stored: np.ndarray) -> np.ndarray: ...


def is_narrow(trace: Trace) -> bool:
    """Whether it is large and has at most 16 bits. That includes bfloat16 that was widened to float32."""
    rows = trace.inputs
    if math.prod(rows.shape) < _WORTH_COUNTING or not isinstance(rows, Stored):
        return False
    return rows.dtype.itemsize <= 2 or (
        rows.dtype == np.float32
        and not any((rows.as_stored(part).view(np.uint32) & 0xFFFF).any() for part in row_blocks(rows))
    )


class Census:
    """The distinct inputs of a narrow trace. A value's code is its leading 16 bits."""

    def __init__(self, trace: Trace) -> None:
        assert isinstance(trace.inputs, Stored)
        self._trace, self._rows = trace, trace.inputs
        self._bits = np.dtype(f"u{self._rows.dtype.itemsize}")
        self._shift = max(8 * self._bits.itemsize - 16, 0)
        self._height = max(_BLOCK // math.prod(trace.x.shape[1:]), 16)  # rows in a block
        counts = np.zeros(1 << 16, int)
        self._contents: list[tuple[slice, np.ndarray]] = []  # rows, and a bit for each code in them
        pieces = row_blocks(self._rows, _BLOCK // 2)
        for rows, part in zip(pieces, in_order(self._count, pieces), strict=True):
            counts += part
            self._contents.append((rows, np.packbits(part > 0)))
        self._present = np.flatnonzero(counts)
        self.counts = counts[self._present]
        self.values = self._rows.decode(
            (self._present << self._shift).astype(self._bits).view(self._rows.dtype)
        )

    def _codes(self, stored: np.ndarray) -> np.ndarray:
        return stored.view(self._bits) >> self._shift if self._shift else stored.view(self._bits)

    def _count(self, rows: slice) -> np.ndarray:
        return np.bincount(self._codes(self._rows.as_stored(rows)).ravel("K"), minlength=1 << 16)

    def _table(self, by_value: np.ndarray) -> np.ndarray:
        table = np.zeros(1 << 16, by_value.dtype)
        table[self._present] = by_value
        return table

    def lookup(self, results: Results) -> Lookup:
        """From the results at `values`, a function that gives the inputs and results of any rows."""
        inputs, tables = self._table(self.values), [list(map(self._table, orders)) for orders in results]

        def at(rows: slice) -> tuple[np.ndarray, Results]:
            codes = np.array(self._codes(self._rows.as_stored(rows)), np.intp, order="C")
            return inputs.take(codes), [[table.take(codes) for table in orders] for orders in tables]

        return at

    def first_unit_with(self, axis: int | None, wanted: np.ndarray) -> int:
        """The lowest unit that has one of the `wanted` values: a mask of `values`, with at least one true."""
        table, wanted_codes = self._table(wanted), self._present[wanted].tolist()
        wanted_bits, may_have = np.packbits(table), np.zeros(self._rows.shape[0], bool)
        for rows, bits in self._contents:
            may_have[rows] = (bits & wanted_bits).any()

        def first(block: Block) -> float:
            codes = self._codes(self._rows.as_stored(block.rows))
            found = codes == wanted_codes[0] if len(wanted_codes) == 1 else table.take(codes)
            return block.units.start + block.boxed(found).any(SAMPLES).argmax() if found.any() else math.inf

        likely = [block for block in blocks(self._trace, axis, self._height) if may_have[block.rows].any()]
        return int(min(in_order(first, likely)))

    def units_where(
        self, axis: int | None, scores: np.ndarray, holds: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        """The units whose least and greatest score pass `holds`. Each of `values` has a score, or NaN.

        A unit that fails must stay out whatever follows. So most are read only for their first few samples.
        """
        trace, table = self._trace, self._table(scores.astype(np.float32))
        least, greatest = np.full((2, unit_count(trace, axis)), np.nan, np.float32)
        is_in = np.ones(len(least), bool)

        def extremes(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            places = np.flatnonzero(is_in[block.units])
            found = table.take(
                self._codes(block.boxed(self._rows.as_stored(block.rows)).take(places, axis=1))
            )
            return places + block.units.start, np.fmin.reduce(found, SAMPLES), np.fmax.reduce(found, SAMPLES)

        def take_in(units: np.ndarray, lowest: np.ndarray, highest: np.ndarray) -> None:
            least[units], greatest[units] = np.fmin(least[units], lowest), np.fmax(greatest[units], highest)
            is_in[units] = holds(least[units], greatest[units]) | np.isnan(least[units])

        height = self._height
        take_in(*extremes(blocks(trace, axis, height // 16)[0]))  # a first look, which rules out most
        for found in in_order(
            extremes, (block for block in blocks(trace, axis, height) if is_in[block.units].any())
        ):
            take_in(*found)
        return is_in & ~np.isnan(least)
