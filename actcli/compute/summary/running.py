"""Tally the layers of a running model, batch by batch, in memory that does not grow."""

import numpy as np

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
from actcli.compute.summary.units import Block
from actcli.data import TASK
from actcli.parallel import in_order
from actcli.results.summaries import Batch

_BLOCK = 4 * TASK
_SMALL = TASK // 2  # values: smaller batches, as in generation, wait until they fill a block together


class RunningLayer:
    """The totals of one layer. All its batches have the same number of units."""

    def __init__(self) -> None:
        self._total = Total(room=TASK // 4)
        self._size = 0
        self._waiting: list[Batch] = []
        self._waiting_size = 0

    def add(self, batch: Batch) -> None:
        self._size += batch.inputs.size
        if batch.inputs.size >= _SMALL:
            self._tally(batch)
            return
        self._waiting.append(batch)
        self._waiting_size += max(batch.inputs.size, _SMALL // 128)  # tiny arrays take room too
        if self._waiting_size >= _SMALL:
            self._tally_waiting()

    def summary(self, name: str, per: Per) -> Summary:
        """Of the batches so far."""
        self._tally_waiting()
        with np.errstate(all="ignore"):
            return Summary.of(name, self._size, self._total.tally(), per)

    def _tally_waiting(self) -> None:
        batches, self._waiting, self._waiting_size = self._waiting, [], 0
        if not batches:
            return
        masks = [batch.saturated for batch in batches if batch.saturated is not None]
        self._tally(
            batches[0]._replace(
                inputs=_stacked([batch.inputs for batch in batches]),
                outputs=_stacked([batch.outputs for batch in batches]),
                saturated=_stacked(masks) if len(masks) == len(batches) else None,
            )
        )

    def _tally(self, batch: Batch) -> None:
        blocks = _blocks(*batch.inputs.shape)
        tallies = in_order(lambda block: _block_tally(batch, block), blocks, threaded=len(blocks) > 1)
        with np.errstate(all="ignore"):
            total = Total()
            for block, tally in zip(blocks, tallies):
                total.add(block, tally)
            self._total.add(Block(slice(0), slice(0, batch.inputs.shape[1]), 1), total.tally())


def _stacked(boxes: list[np.ndarray]) -> np.ndarray:
    """As one box. Their last axes may differ in length, as with images of several sizes."""
    return np.concatenate([box.transpose(0, 2, 1).reshape(-1, box.shape[1], 1) for box in boxes])


def _blocks(rows: int, units: int, run: int) -> list[Block]:
    """Cut a box into pieces for threads. Each has enough samples to repay its merging."""
    height = min(max(_BLOCK // (units * run), -(-128 // run)), rows)
    width = max(_BLOCK // (height * run), 1)
    return [
        Block(slice(row, row + height), slice(unit, min(unit + width, units)), run)
        for row in range(0, rows, height)
        for unit in range(0, units, width)
    ]


def _block_tally(batch: Batch, block: Block) -> Tally:
    part = block.rows, block.units
    x, y = batch.inputs[part], batch.outputs[part]
    saturated = None if batch.saturated is None else batch.saturated[part]
    with np.errstate(all="ignore"):
        inputs = input_statistics(x)
        counted = None if inputs.n[0] == x.size else np.isfinite(x)
        outputs = block_statistics(block, y, counted=counted, with_kurtosis=True, saturated=saturated)
        line = Line(batch.function, "function", outputs, has_slopes=saturated is not None)
        return Tally([line], sign_counts(block, x), inputs)
