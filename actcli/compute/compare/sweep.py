"""The worst errors over every float32 in a range.

A trial of a few values comes first. Each binade is then passed over by a proof (`binades`), or its
outputs are computed and screened (`screen`). Every binade is measured against the trial alone, so the
result does not depend on the order in which threads finish.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from actcli.compute.compare.binades import Binade, ExactLine
from actcli.compute.compare.reference import Reference
from actcli.compute.compare.screen import Screen
from actcli.compute.compare.worst import Mismatches, Worst
from actcli.compute.landmarks import landmarks
from actcli.compute.monotonic.flat_blocks import linear_blocks
from actcli.compute.values import Precision
from actcli.data import TASK, Kernel
from actcli.formula.floats.formats import FLOAT32
from actcli.formula.tree import Node, X
from actcli.frontends.functions import Function
from actcli.parallel import in_order

Outputs = Callable[[np.ndarray], np.ndarray]
_BINADE = 1 << 23  # values
_TRIALS = 1 << 15  # values in the trial, at most
_PER_TRIAL = 1 << 10  # values for each one of the trial, at least
_TINIEST = 1 << 12  # subnormals of each sign in the trial, since relative errors tend to peak among them


def sweep(subject: Function | Kernel, outputs: Outputs, reference: Reference, ranks: range) -> Worst:
    """The worst errors of the subject over the float32 values with these ranks.

    Args:
        subject: what is measured. The steps of a formula allow proofs that a kernel does not.
        outputs: computes the subject on an array of float32.
        reference: the true function, of one variable.
        ranks: the inputs, by their places among all float32 values (see `Format.rank`).
    """
    work = _Sweep(subject, outputs, reference, ranks)
    threaded = isinstance(subject, Function) or subject.thread_safe
    return reduce(Worst.merged, in_order(work.binade, range(len(work.los)), threaded))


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


class _Sweep:
    def __init__(self, subject: Function | Kernel, outputs: Outputs, reference: Reference, ranks: range):
        assert reference.tree
        self.outputs, self.reference, self.tree = outputs, reference, reference.tree
        self.edges = _edges(ranks)
        self.los = FLOAT32.at_ranks(np.array(self.edges[:-1])).astype(np.float32)
        self.his = FLOAT32.at_ranks(np.array(self.edges[1:]) - 1).astype(np.float32)
        x = FLOAT32.at_ranks(spread(ranks, min(len(ranks) // _PER_TRIAL, _TRIALS))).astype(np.float32)
        tiniest = np.arange(max(ranks.start, -_TINIEST), min(ranks.stop, _TINIEST))
        x = np.union1d(x, FLOAT32.at_ranks(tiniest).astype(np.float32))
        if reference.order:  # at a breakpoint, the proofs and the screen may take another slope
            x = np.union1d(x, landmarks(self.tree, x.astype(np.float64))[0].astype(np.float32))
        trial = reference.settled(reference.worst(reference.of_outputs(x, outputs(x))))
        self.trial = trial._replace(mismatches=Mismatches())  # the binades count those
        # Nothing is known of a kernel's steps, or of a derivative's.
        self.typed, self.is_rounded_once, self.is_linear = None, False, np.zeros(len(self.los), bool)
        if isinstance(subject, Function) and not reference.order:
            precision = reference.precision
            self.typed = subject.typed if (precision.inner or FLOAT32).is_native else None
            self.is_rounded_once = subject.tree is self.tree and _rounds_once(subject.typed, precision)
            self.is_linear = linear_blocks(subject, precision, self.los, self.his)

    def binade(self, place: int) -> Worst:
        """The worst errors in one binade, or those of the trial where they are no worse."""
        if self.los[place] == self.his[place]:  # as at 0, where a slope may not be what its tree gives
            x = self.los[place : place + 1]
            errors = self.reference.of_outputs(x, self.outputs(x))
            return self.reference.settled(self.reference.worst(errors)).merged(self.trial)
        binade = Binade(self.tree, float(self.los[place]), float(self.his[place]))
        if self.is_rounded_once and binade.one_rounding_is_harmless(self.trial):
            return self.trial
        if self.typed and binade.rounding_is_harmless(self.typed, self.trial):
            return self.trial
        found = self._by_outputs(binade, place)
        if found.peaks == self.trial.peaks:
            return found
        return self.reference.settled(found).merged(self.trial)

    def _by_outputs(self, binade: Binade, place: int) -> Worst:
        screen, mismatches = Screen(self.reference, self.trial), Mismatches()
        first_line, is_harmless = None, False  # one proof for a binade: a staircase would ask for many
        for start in range(self.edges[place], self.edges[place + 1], TASK):
            x = FLOAT32.block(start, min(start + TASK, self.edges[place + 1]))
            y = self.outputs(x)
            if (is_mismatch := binade.mismatches(y)) is not None:
                mismatches = mismatches.merged(Mismatches.of(x[is_mismatch]))
                continue
            line = ExactLine.of(x, y) if is_harmless or not first_line else None
            if line and not first_line:
                first_line, is_harmless = line, binade.line_is_harmless(line, self.trial)
            if not (is_harmless and line == first_line):
                screen.add(x, y)
            elif self.is_linear[place]:  # the other outputs are proved to be on the line too
                break
        return screen.worst().merged(Worst(mismatches=mismatches))
