"""The properties of a function. NaN stands for one that could not be established."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from actcli.results.checks import Check


class Shape(NamedTuple):
    """The limits at -inf and inf, the ranges of the values and slopes, and the points with no derivative."""

    limit_left: float
    limit_right: float
    min: float = math.nan
    max: float = math.nan
    min_slope: float = math.nan
    max_slope: float = math.nan
    lipschitz: float = math.nan
    kinks: tuple[float, ...] = ()


class Signal(NamedTuple):
    """What the function does to z ~ N(0, 1). These come from quadrature, and are never proved."""

    mean: float = math.nan
    gain: float = math.nan
    gradient_factor: float = math.nan
    variance_slope: float = math.nan

    @property
    def is_stable(self) -> bool:
        """Whether a variance near 1 stays near it. The margin is for the error of the quadrature."""
        return abs(self.variance_slope) <= 1 + 1e-10


class PyTorchGain(NamedTuple):
    """`torch.nn.init.calculate_gain(name)` gives this value."""

    name: str
    value: float


class Analysis(NamedTuple):
    """All that is computed of an elementwise function."""

    check: Check
    derivative: str
    shape: Shape
    signal: Signal
    unproved: Sequence[str]  # the fields of the shape that have no proof
    pytorch_gain: PyTorchGain | None = None  # only where it differs from the signal's


class Description(NamedTuple):
    """What `describe` reports: how a function is named and written, and what was computed of it."""

    function: str
    formula: str
    aliases: Sequence[str]
    parameters: str
    note: str
    analysis: Analysis | None  # None for a vector function
