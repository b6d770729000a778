"""What goes into a summary from a running model, and what a summary says besides its table."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np


class Batch(NamedTuple):
    """One call of an activation. The arrays have three axes, with the units on the middle one."""

    name: str  # of the layer
    function: str
    inputs: np.ndarray
    outputs: np.ndarray  # in a gated block, the product
    saturated: np.ndarray | None  # where |slope| is small; None if the slopes that training uses are unknown


class Remark(Enum):
    """Something about a recording that its reader should know."""

    GATED = auto()
    AXIS_GUESSED = auto()
    CUSTOM_BACKWARD = auto()
    NO_SLOPES = auto()
    NOT_ELEMENTWISE = auto()
    NOT_PROBED = auto()
    FUSED = auto()
    OTHER_THREAD = auto()
    FAILED = auto()


class UnitCount(NamedTuple):
    """How many units of one trace are dead under one function."""

    label: str
    dead: int
    units: int
    samples: int
    nonfinite: int
    is_data: bool = False  # the values are outputs as they were recorded, so they have no slope
    entropy: float | None = None
