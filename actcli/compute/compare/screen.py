"""Find the worst errors among millions of neighbouring float32 inputs, at about a nanosecond each.

Few inputs come near the worst errors that are already known. So a float64 estimate of the reference,
with its error bound, clears most of them a block at a time. Only the suspects are measured with care.
"""

import numpy as np

from actcli.compute.compare.binades import ExactLine
from actcli.compute.compare.reference import NEGLIGIBLE, Reference
from actcli.compute.compare.worst import TIE, Worst
from actcli.formula.floats.arrays import Estimate
from actcli.formula.floats.evaluate import DIGITS, evaluate, first_guesses
from actcli.formula.floats.exact import exact_values
from actcli.formula.floats.formats import FLOAT32
from actcli.formula.floats.stable import stable
from actcli.formula.tree import fold

_BATCH = 2048  # suspects, which are measured together because each call of Arb has a fixed cost
_CROWD = 0.25  # of a block: so many suspects are mostly ties, or errors too small for float64


class Screen:
    """Takes blocks of inputs and outputs, and keeps the worst errors among them and those `known` before."""

    def __init__(self, reference: Reference, known: Worst) -> None:
        assert reference.tree
        self._reference, self._tree, self._known = reference, stable(reference.tree), known
        self._suspects: list[tuple[np.ndarray, np.ndarray]] = []
        self._suspect_count = 0

    def add(self, x: np.ndarray, y: np.ndarray) -> None:
        """x is float32, and ascending."""
        with np.errstate(all="ignore"):
            is_suspect = self._may_raise_a_peak(x, y)
        if is_suspect is not None and (count := np.count_nonzero(is_suspect)):
            self._suspects.append((x[is_suspect], y[is_suspect]))
            self._suspect_count += int(count)
        if self._suspect_count >= _BATCH:
            self._measure_suspects()

    def worst(self) -> Worst:
        if self._suspects:
            self._measure_suspects()
        return self._known

    def _measure_suspects(self) -> None:
        x, y = map(np.concatenate, zip(*self._suspects))
        errors = self._reference.of_outputs(x, y, self._known)
        self._known = self._known.merged(self._reference.worst(errors))
        self._suspects, self._suspect_count = [], 0

    def _may_raise_a_peak(self, x: np.ndarray, y: np.ndarray) -> np.ndarray | None:
        """A mask, or None for no input at all. A NaN anywhere fails each comparison, so it is a suspect."""
        (guess,) = first_guesses((self._tree,), x, (DIGITS,), (x[0], x[-1]))
        if guess.outside is not None:
            return np.ones(len(x), bool)
        is_all_zero = y[0] == y[-1] == 0 and not y.any()
        known = self._known.against_zeros(FLOAT32) if is_all_zero else self._known
        error = np.subtract(y, guess.value, dtype=np.float64)
        if _is_all_harmless(error, guess, known):
            return None
        doubt = np.maximum(guess.error() - NEGLIGIBLE, 0)
        limit = known.harmless(np.fmax(abs(guess.value) - doubt, 0), FLOAT32) * (1 + TIE)
        is_suspect = ~(abs(error) + doubt <= limit) | np.isinf(error)
        if np.count_nonzero(is_suspect) > _CROWD * len(x):
            is_suspect &= ~(abs(self._exact_errors(x, y)) <= limit) | np.isinf(error)
        return is_suspect

    def _exact_errors(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The errors with no doubt in them, where that is quick. NaN elsewhere."""
        errors = y - exact_values(self._tree, x)
        if np.isnan(errors).any() and (line := ExactLine.of(x, y)):  # then the error is a formula in x
            return evaluate((fold("add", line.tree, fold("neg", self._tree)),), x)[0]
        return errors


def _is_all_harmless(error: np.ndarray, guess: Estimate, known: Worst) -> bool:
    """Whether the block's largest error would raise no peak even at its smallest true value."""
    lo, hi = guess.value.min(), guess.value.max()
    doubt = guess.relative * max(hi, -lo)
    if guess.absolute is not None:
        doubt += np.maximum(guess.absolute.max() - NEGLIGIBLE, 0)
    largest = np.maximum(error.max(), -error.min()) + doubt
    least = np.fmax(max(lo, -hi) - doubt, 0)
    return bool(largest < np.inf and largest <= known.harmless(least, FLOAT32) * (1 + TIE))
