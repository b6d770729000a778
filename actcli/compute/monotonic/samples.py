"""Judge a measured trace by its samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from actcli.compute.monotonic.walk import NEAR_TURN, FiniteWalk, with_counts, with_same_output
from actcli.data import Span, Trace, is_gap, row_blocks
from actcli.errors import Error, excerpt
from actcli.parallel import in_order
from actcli.results.checks import Check


class _Block(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    gaps: int
    is_sorted: bool


def check_trace(trace: Trace, span: Span | None, tolerance: float) -> Check:
    """The verdict on a trace's samples within the span, in the order of their x."""
    if trace.text_x:
        raise Error(
            f"trace {excerpt(trace.name)} has text for x, and the check needs numeric x.", "Give numbers."
        )
    return _as_stored(trace, span, tolerance) or _after_sorting(trace, span, tolerance)


def _present(trace: Trace, rows: slice, span: Span | None) -> _Block:
    """The samples that have both an x and a y, within the span."""
    assert trace.y is not None
    x, y, gaps = trace.x[rows].ravel(), trace.y[rows].ravel(), 0
    if span or np.isnan(x.min()) or np.isnan(y.min()):
        is_missing = np.isnan(x) | is_gap(y)
        is_outside = (x < float(span[0])) | (x > float(span[1])) if span else False
        gaps, kept = int(np.count_nonzero(is_missing & ~np.array(is_outside))), ~(is_missing | is_outside)
        x, y = x[kept], y[kept]
    return _Block(x, y, gaps, bool((x[1:] > x[:-1]).all()))


def _as_stored(trace: Trace, span: Span | None, tolerance: float) -> Check | None:
    """In one pass and little memory. None if x does not rise throughout."""
    finite, gaps, blocks = FiniteWalk(), 0, row_blocks(trace.x)
    filled: list[tuple[float, float, slice]] = []
    for rows, block in zip(blocks, in_order(lambda rows: _present(trace, rows, span), blocks)):
        gaps += block.gaps
        if len(block.x):
            if not block.is_sorted or (filled and block.x[0] <= filled[-1][1]):
                return None
            filled.append((float(block.x[0]), float(block.x[-1]), rows))
            finite.add(block.x, block.y)
    if not filled:
        raise Error(
            f"trace {excerpt(trace.name)} has no point with both x and y in the range.", "Check its data."
        )
    check = finite.check(trace.name, "samples", tolerance, [filled[0][0], filled[-1][1]])
    check = with_counts(check, gaps=gaps)
    if not check.witness:
        return check
    place = next(place for place, (_, last, _) in enumerate(filled) if float(check.witness.x[1]) <= last)
    reach = -(-NEAR_TURN // (blocks[0].stop * trace.x[:1].size))
    near = [_present(trace, rows, span) for *_, rows in filled[max(place - reach, 0) : place + reach + 1]]
    return with_same_output(check, *_joined(near))


def _after_sorting(trace: Trace, span: Span | None, tolerance: float) -> Check:
    blocks = list(in_order(lambda rows: _present(trace, rows, span), row_blocks(trace.x)))
    (x, y), gaps, finite = _joined(blocks), sum(block.gaps for block in blocks), FiniteWalk()
    del blocks
    order = np.argsort(x)
    x, y = x[order], y[order]
    repeated = x[1:] == x[:-1]
    if repeated.any():
        for place in np.flatnonzero(repeated & (y[1:] != y[:-1]))[:1]:
            low, high = sorted(y[place : place + 2])
            finite.reason = f"x = {x[place]:.12g} has two outputs, {low:.12g} and {high:.12g}."
        x, y = x[np.append(True, ~repeated)], y[np.append(True, ~repeated)]
    for rows in row_blocks(x):
        finite.add(x[rows], y[rows])
    check = finite.check(trace.name, "samples", tolerance, [float(x[0]), float(x[-1])])
    return with_same_output(with_counts(check, gaps=gaps), x, y)


def _joined(blocks: Sequence[_Block]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate([block.x for block in blocks]), np.concatenate([block.y for block in blocks])
