"""Which axis of a trace holds its units, and blocks of rows that keep them apart."""

import math
from typing import NamedTuple

import numpy as np

from actcli.data import Trace
from actcli.errors import Error, excerpt
from actcli.wording import option


def unit_axis(trace: Trace, chosen: int | None) -> int | None:
    """The `chosen` axis, or the one that the shape shows. None for a vector: the samples of one unit."""
    shape = trace.shape
    described = f"{excerpt(trace.name)} has shape {shape}"
    if chosen is not None:
        if not -len(shape) <= chosen < len(shape):
            raise Error(f"{described}, so it has no axis {chosen}.", f"Change {option('unit_axis')}.")
        return chosen % len(shape)
    match shape:
        case (_,):
            return None
        case (_, _) | (_, _, _):
            return len(shape) - 1
        case (_, channels, height, width) if height == width != channels:
            return 1
        case (_, height, width, channels) if height == width != channels:
            return 3
    raise Error(
        f"{described}, which does not show the axis of its units.",
        f"Give {option('unit_axis', 1)} for channels first, or {option('unit_axis', -1)} for channels last.",
    )


class Block(NamedTuple):
    """Some rows of a trace, and how their values map to units."""

    rows: slice
    units: slice  # those that its values belong to
    run: int  # how many values in a row belong to one unit

    def boxed(self, values: np.ndarray) -> np.ndarray:
        """The block's values, with its units on the middle of three axes."""
        return values.reshape(-1, self.units.stop - self.units.start, self.run)


def unit_count(trace: Trace, axis: int | None) -> int:
    return 1 if axis is None else trace.shape[axis]


def blocks(trace: Trace, axis: int | None, height: int) -> list[Block]:
    """About `height` rows each. Two blocks have the same units, or none in common."""
    shape, units = trace.shape, unit_count(trace, axis)
    count, width = trace.x.shape[0], math.prod(trace.x.shape[1:])
    if axis is None or (axis == len(shape) - 1 and trace.is_matrix):
        return [Block(slice(*ends), slice(0, units), 1) for ends in _cuts(0, count, height)]
    run_rows = math.prod(shape[axis + 1 :]) // width  # rows in one run of a unit
    cycle = units * run_rows
    if cycle <= height:
        pieces = _cuts(0, count, height // cycle * cycle)
        return [Block(slice(*ends), slice(0, units), run_rows * width) for ends in pieces]
    return [
        Block(slice(start, stop), slice(first, last), (stop - start) // (last - first) * width)
        for base in range(0, count, cycle)
        for first, last in _cuts(0, units, max(height // run_rows, 1))
        for start, stop in _cuts(base + first * run_rows, base + last * run_rows, height)
    ]


def _cuts(start: int, stop: int, step: int) -> list[tuple[int, int]]:
    return [(first, min(first + step, stop)) for first in range(start, stop, step)]
