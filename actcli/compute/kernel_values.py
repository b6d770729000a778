"""The outputs of code that is run, as further columns beside those of formulas."""

from collections.abc import Sequence

import numpy as np

from actcli.compute.values import Evaluator, Precision
from actcli.data import Kernel
from actcli.frontends.functions import AnyFunction


class EvaluatorWithKernels(Evaluator):
    def __init__(
        self, functions: Sequence[AnyFunction], kernels: Sequence[Kernel], precision: Precision
    ) -> None:
        super().__init__(functions, 0, precision)
        self.kernels = kernels

    @property
    def labels(self) -> list[str]:
        return [*super().labels, *(kernel.label for kernel in self.kernels)]

    def __call__(self, x: np.ndarray) -> list[list[np.ndarray]]:
        rounded = self.precision.inputs(x)
        outputs = [[kernel.call(rounded).astype(np.float64)] for kernel in self.kernels]
        return [*super().__call__(x), *outputs] if self.functions else outputs
