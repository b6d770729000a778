"""Judge a function, as a floating-point format computes it, by every value of that format."""

from itertools import pairwise

import numpy as np

from actcli.compute.grids import AllValues
from actcli.compute.monotonic.walk import FiniteWalk, with_same_output
from actcli.compute.values import Precision, kernel
from actcli.data import Kernel, Span, row_blocks
from actcli.frontends.functions import Function
from actcli.parallel import in_order
from actcli.results.checks import Check

_BLOCK, _IN_CACHE = 1 << 19, 1 << 16
_WORTH_PROOF = 16  # blocks: fewer take less time to evaluate than to prove flat


def check_every_value(
    subject: Function | Kernel, precision: Precision, span: Span | None, tolerance: float
) -> Check:
    dtype = precision.dtype
    assert dtype
    inputs, finite = AllValues(dtype, span), FiniteWalk()
    blocks = row_blocks(inputs, _BLOCK)
    is_own = isinstance(subject, Function)
    outputs = kernel(subject, precision) if isinstance(subject, Function) else subject.call
    first, last = (
        dtype.at_ranks(inputs.first + np.array(ranks))
        for ranks in ([rows.start for rows in blocks], [rows.stop - 1 for rows in blocks])
    )
    levels = np.full(len(blocks), np.nan)  # of the blocks that are proved flat
    if isinstance(subject, Function) and len(blocks) >= _WORTH_PROOF:
        from actcli.compute.monotonic.flat_blocks import flat_blocks

        is_flat = flat_blocks(subject, precision, first, last)
        levels[is_flat] = outputs(first)[is_flat]

    def evaluated(run: tuple[int, int]) -> tuple[np.ndarray, np.ndarray] | None:
        if np.isfinite(levels[run[0]]):
            return None
        x = dtype.block(inputs.first + blocks[run[0]].start, inputs.first + blocks[run[0]].stop)
        return x, np.concatenate([outputs(x[rows]) for rows in row_blocks(x, _IN_CACHE)])

    # Flat blocks at one level make one run. Any other block is a run of its own.
    starts = np.flatnonzero(np.append(True, (levels[1:] != levels[:-1]) | np.isinf(levels[1:]))).tolist()
    runs = list(pairwise([*starts, len(blocks)]))
    for (start, stop), samples in zip(runs, in_order(evaluated, runs, threaded=is_own)):
        if samples:
            finite.add(*samples)
        else:
            count = blocks[stop - 1].stop - blocks[start].start
            finite.walk.add_level(first[start], last[stop - 1], levels[start], count)
    check = finite.check(
        subject.label, "exhaustive", tolerance, [float(end) for end in span or (-np.inf, np.inf)]
    )
    check = check._replace(steps=check.steps and check.steps._replace(n=inputs.shape[0]))
    return with_same_output(check, *samples) if samples and len(blocks) == 1 else check
