"""Which of a file's arrays are a network's samples, and how they are cut into blocks."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from actcli.data import Trace
from actcli.errors import Error, excerpt

_BLOCK = 1 << 19  # values in the backward pass
_TARGETS = re.compile(r"(?i)(.*[_.])?(y|labels?|targets?)([_.].*)?")


def choose_samples(traces: Sequence[Trace], weight: np.ndarray, notes: list[str]) -> list[Trace]:
    """The arrays that fit the first layer, apart from the targets that a data set keeps beside them."""
    width = weight.shape[1]
    inputs = [trace for trace in traces if not _is_target(trace)] or traces
    chosen = [trace for trace in inputs if _rows_per_sample(trace, width)]
    if not chosen:
        raise _misfit(inputs[0], weight)
    kept = set(map(id, chosen))
    if len(kept) < len(traces):
        left = _names(trace for trace in traces if id(trace) not in kept)
        notes.append(f"Left out {left}: the samples are {_names(chosen)}.")
    for trace in chosen:
        if trace.is_matrix and _rows_per_sample(trace, width) > 1:
            notes.append(
                f"{excerpt(trace.name)}: each sample of shape {trace.stored_shape[1:]} was flattened."
            )
    return chosen


def _is_target(trace: Trace) -> bool:
    return trace.y is None and bool(_TARGETS.fullmatch(trace.name))


def _names(traces: Iterable[Trace]) -> str:
    return ", ".join(excerpt(trace.name) for trace in traces)


def _misfit(trace: Trace, weight: np.ndarray) -> Error:
    if trace.y is not None and not trace.is_matrix:
        return Error(
            f"the data has an x and a y, {excerpt(trace.name)}, but layer 1 takes {weight.shape[1]} inputs.",
            "Give a matrix of samples by inputs, or a table with no column named x.",
        )
    return Error(
        f"layer 1: its weight has shape {weight.shape}, which does not fit the data "
        f"{excerpt(trace.name)} of shape {trace.shape}.",
        "Give samples by inputs.",
    )


def _rows_per_sample(trace: Trace, width: int) -> int:
    """0 if it does not fit."""
    if not trace.is_matrix:
        return width if width == 1 or (trace.x.shape == (width,) and trace.y is None) else 0
    return (
        width // trace.x.shape[1]
        if width in (trace.x.shape[1], math.prod(trace.stored_shape[1:] or [0]))
        else 0
    )


def sample_blocks(traces: Sequence[Trace], widths: Sequence[int]) -> list[Callable[[], np.ndarray]]:
    """They depend on the shapes alone, so no result depends on the number of threads."""
    most, blocks = max(_BLOCK // max(widths[-1] * max(widths[1:]), widths[0]), 1), []
    for trace in traces:
        samples = trace.x.shape[0] // _rows_per_sample(trace, widths[0])
        step = math.ceil(samples / math.ceil(samples / most))  # equal blocks keep the cores equally busy
        blocks += [partial(_read, trace, first, step, widths[0]) for first in range(0, samples, step)]
    return list(blocks)


def _read(trace: Trace, first: int, count: int, width: int) -> np.ndarray:
    rows = _rows_per_sample(trace, width)
    x = trace.x[first * rows : min((first + count) * rows, trace.x.shape[0])].reshape(-1, width)
    if not np.isfinite(x).all():
        raise Error(
            f"{excerpt(trace.name)}, sample {first + np.isfinite(x).all(axis=1).argmin()}: "
            "a value is missing or not finite.",
            "Remove or correct it.",
        )
    return x
