"""A verdict on a gradient, with its evidence."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from actcli.results.checks import Basis

Verdict = Literal["correct", "wrong", "unknown"]
_DELIBERATE = (
    "It differs only where the function is flat. That may be deliberate, as in a straight-through or "
    "surrogate gradient."
)


class Finding(NamedTuple):
    verdict: Verdict
    basis: Basis
    max_abs_error: float = math.nan
    at: float = math.nan
    given: float = math.nan  # the gradient at that input
    true: float = math.nan  # the slope there
    nonfinite: float = 0  # how many inputs have a slope, but a gradient that is NaN or infinite
    reason: str = ""
    may_be_deliberate: bool = False  # it is wrong only where the function is flat, as a surrogate is
    covered: str = ""  # the interval, and the format if it was tried in one
    curves: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]] | None = None  # given and true, to draw

    @property
    def explanation(self) -> str:
        return f"{_DELIBERATE} {self.reason}".strip() if self.may_be_deliberate else self.reason
