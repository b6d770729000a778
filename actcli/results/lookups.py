"""An integer lookup table, and how well it follows its function."""

from typing import Literal, NamedTuple

import numpy as np

from actcli.results.checks import Verdict

IntegerType = Literal["int8", "uint8", "int16"]
Layout = Literal["tosa", "tflite"]


class Lookup(NamedTuple):
    """The arrays have a value for each entry, in the order in which they are stored."""

    dtype: IntegerType
    layout: Layout
    q: np.ndarray  # the input code
    x: np.ndarray  # its real value
    entries: np.ndarray
    max_error: float  # in output steps, over every input code, from the true value clipped to the codes
    at: int  # the input code with that error
    saturated: int  # input codes whose nearest output code is beyond the type
    verdict: Verdict
