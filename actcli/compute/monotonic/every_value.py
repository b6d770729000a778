"""Judge a function, as a floating-point format computes it, by every value of that format."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from actcli.compute.grids import AllValues
from actcli.compute.monotonic.walk import FiniteWalk, with_counts, with_same_output
from actcli.compute.values import Precision, kernel
from actcli.data import Kernel, Span, row_blocks
from actcli.frontends.functions import Function
from actcli.parallel import in_order
from actcli.results.checks import Check

Outputs = Callable[[np.ndarray], np.ndarray]
_BLOCK = 1 << 19  # values in one task
_IN_CACHE = 1 << 16  # values of a formula at a time, so that its temporaries stay in cache
_WORTH_PROOF = 16  # blocks: fewer take less time to evaluate than to prove flat


def check_every_value(
    subject: Function | Kernel, precision: Precision, span: Span | None, tolerance: float
) -> Check:
    """Walk through every finite value of the format, and say which way the outputs go.

    Args:
        subject: a formula, which is rounded step by step, or a kernel, which is called.
        precision: names the format, which is float32 or narrower.
        span: the inputs to keep, or None for all.
        tolerance: how far the outputs may go back without a verdict of non-monotonic.
    """
    assert precision.dtype
    inputs, finite = AllValues(precision.dtype, span), FiniteWalk()
    blocks = row_blocks(inputs, _BLOCK)
    firsts = inputs.at(np.array([rows.start for rows in blocks]))
    lasts = inputs.at(np.array([rows.stop - 1 for rows in blocks]))
    if isinstance(subject, Kernel):
        outputs, threaded, levels = subject.call, subject.thread_safe, np.full(len(blocks), np.nan)
    else:
        outputs, threaded = _in_cache(kernel(subject, precision)), True
        levels = _flat_levels(subject, precision, firsts, lasts)

    def evaluated(run: tuple[int, int]) -> tuple[np.ndarray, np.ndarray] | None:
        if np.isfinite(levels[run[0]]):
            return None
        x = inputs.stored(blocks[run[0]])
        return x, outputs(x)

    runs = _runs(levels)
    for (start, stop), samples in zip(runs, in_order(evaluated, runs, threaded)):
        if samples:
            finite.add(*samples)
        else:
            count = blocks[stop - 1].stop - blocks[start].start
            finite.walk.add_level(firsts[start], lasts[stop - 1], levels[start], count)
    interval = list(map(float, span or (-np.inf, np.inf)))
    check = finite.check(subject.label, "exhaustive", tolerance, interval)
    check = with_counts(check, n=inputs.shape[0])
    return with_same_output(check, *samples) if samples and len(blocks) == 1 else check


def _in_cache(outputs: Outputs) -> Outputs:
    return lambda x: np.concatenate([outputs(x[rows]) for rows in row_blocks(x, _IN_CACHE)])


def _flat_levels(
    function: Function, precision: Precision, firsts: np.ndarray, lasts: np.ndarray
) -> np.ndarray:
    """The one output of each block that is proved flat, and NaN for the others."""
    if len(firsts) < _WORTH_PROOF:
        return np.full(len(firsts), np.nan)
    from actcli.compute.monotonic.flat_blocks import flat_blocks

    is_flat = flat_blocks(function, precision, firsts, lasts)
    return np.where(is_flat, kernel(function, precision)(firsts).astype(np.float64), np.nan)


def _runs(levels: np.ndarray) -> list[tuple[int, int]]:
    """Ranges of blocks. Flat blocks at one finite level make one run, and any other is a run of its own."""
    begins = np.append(True, (levels[1:] != levels[:-1]) | np.isinf(levels[1:]))
    return list(pairwise([*np.flatnonzero(begins).tolist(), len(levels)]))
