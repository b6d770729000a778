"""The worst errors over every float32 in a range."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from actcli.compute.compare.binades import FLOAT32, ExactLine, Run
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.worst import Mismatches, Worst
from actcli.compute.monotonic.flat_blocks import flat_blocks
from actcli.compute.values import Precision
from actcli.data import TASK, Kernel
from actcli.formula.tree import Node, X
from actcli.frontends.functions import Function
from actcli.parallel import in_order

Outputs = Callable[[np.ndarray], np.ndarray]
_BINADE = 1 << 23  # values
_TRIALS = 1 << 15
_UNRESOLVED = 1e-9  # below this relative error, a proof costs less than the subtractions


def spread(ranks: range, count: int) -> np.ndarray:
    """About so many of the ranks, with an odd step so that their last bits vary, and each binade's ends."""
    edges = np.array(_edges(ranks))
    even = np.arange(ranks.start, ranks.stop, len(ranks) // count | 1)
    return np.unique(np.concatenate([even, edges[:-1], edges[1:] - 1]))


def _edges(ranks: range) -> list[int]:
    """Between two of them, the values have one sign and one exponent. 0 stands alone."""
    inner = {0, *range(1, -255 * _BINADE, -_BINADE), *range(_BINADE, 255 * _BINADE, _BINADE)}
    return sorted({ranks.start, ranks.stop} | {edge for edge in inner if edge in ranks})


def _rounds_once(typed: Node, precision: Precision) -> bool:
    return precision.exact or (typed.args == (X,) and not typed.format and not precision.inner)


def sweep(subject: Function | Kernel, outputs: Outputs, reference: Reference, ranks: range) -> Worst:
    """A trial of a few values comes first, and every binade is measured against that alone.

    So the result does not depend on the order in which threads finish.
    """
    assert reference.tree
    tree, x = reference.tree, FLOAT32.at_ranks(spread(ranks, _TRIALS)).astype(np.float32)
    trial = reference.settled(reference.worse_than(Worst(), x, outputs(x)))._replace(mismatches=Mismatches())
    edges = _edges(ranks)
    los, his = FLOAT32.at_ranks(np.array(edges[:-1])), FLOAT32.at_ranks(np.array(edges[1:]) - 1)
    typed, is_rounded_once = None, False  # nothing is known of a kernel's steps, or of a derivative's
    is_flat = np.zeros(len(los), bool)
    if isinstance(subject, Function) and not reference.order:
        is_flat = flat_blocks(subject, reference.precision, los.astype(np.float32), his.astype(np.float32))
        typed = subject.typed if (reference.precision.inner or FLOAT32).is_native else None
        is_rounded_once = subject.tree is tree and _rounds_once(subject.typed, reference.precision)

    def is_harmless_alone(line: ExactLine, x: np.ndarray) -> bool:
        is_worth_proof = trial.relative.size < _UNRESOLVED
        return is_worth_proof and Run(tree, float(x[0]), float(x[-1])).is_harmless(line, trial)

    def binade(place: int) -> Worst:
        run = Run(tree, los[place], his[place])
        if is_rounded_once and run.one_rounding_is_harmless(trial):
            return trial
        if typed and run.rounding_is_harmless(typed, trial):
            return trial
        found, line, is_harmless = trial, None, False
        for first in range(edges[place], edges[place + 1], TASK):
            x = FLOAT32.block(first, min(first + TASK, edges[place + 1]))
            y = outputs(x)
            if (mismatched := run.mismatches(y)) is not None:
                found = found.merged(Worst(mismatches=Mismatches.of(x[mismatched])))
                continue
            if line is None and (line := ExactLine.through(x, y)):
                is_harmless = run.is_harmless(line, trial)
                if is_harmless and is_flat[place]:
                    break
            if not (line and line.fits(x, y) and (is_harmless or is_harmless_alone(line, x))):
                found = found.merged(reference.worse_than(found, x, y))
        return found if found.peaks == trial.peaks else reference.settled(found).merged(trial)

    return reduce(Worst.merged, in_order(binade, range(len(los)), threaded=isinstance(subject, Function)))
