"""The functions of a whole vector, a record each. The catalogue lists them, so numpy is imported late.

A kernel is written once, for a matrix of floats or of Arb balls. It takes z = (logits - their
maximum)/temperature and the place of that maximum in each row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import numpy as np

    Top = tuple[np.ndarray, np.ndarray]

_FAINTEST = -1700  # e to this is far below any float, yet can still be seen in a ball to break a tie


class Output(NamedTuple):
    """What a kernel gives for a matrix of logits."""

    values: np.ndarray
    diagonal: Callable[[], np.ndarray]  # of the Jacobian by z
    doubtful: np.ndarray | bool = False  # the rows that floats may get wrong
    is_exact: bool = False


class Vector(NamedTuple):
    """All that is known of one function of a vector."""

    name: str
    formula: str  # a description, which is not parsed
    kernel: Callable[[Vector, np.ndarray, Top], Output] | None = None
    gate: str = ""  # in place of a kernel: one half of the vector goes through this, and multiplies the other
    sign: int = 1  # the logits are multiplied by this
    logarithm: bool = False  # the values are logarithms of probabilities
    power: float = math.inf  # of the gap above a threshold, if logits below it get no mass
    note: str = ""  # where frameworks disagree

    @property
    def parameters(self) -> str:
        return "gate_first=0" if self.gate else "temperature=1"

    @property
    def requires(self) -> str:
        return "gate_first*(gate_first - 1) == 0" if self.gate else "temperature >= 0"

    @property
    def is_sparse(self) -> bool:
        return self.power < math.inf


def _softmax(vector: Vector, z: np.ndarray, top: Top) -> Output:
    import numpy as np

    weights = np.exp(np.where(z < _FAINTEST, 0 * z.flat[0] + _FAINTEST, z) if z.dtype == object else z)
    weights[top] *= 0
    # Summed apart from the 1, so that log1p(rest) and 1 - p keep their digits.
    rest = weights.sum(axis=1, keepdims=True)
    weights[top] += 1
    p = np.divide(weights, 1 + rest, out=weights)

    def diagonal() -> np.ndarray:
        others = 1 - p
        others[top] = (rest / (1 + rest))[:, 0]
        return others if vector.logarithm else np.multiply(p, others, out=others)

    return Output(z - np.log1p(rest) if vector.logarithm else p, diagonal)


def _sparse(vector: Vector, z: np.ndarray, top: Top) -> Output:
    """max(z/power - threshold, 0)**power, which is sparsemax for 1 and entmax15 for 2."""
    import numpy as np

    power = int(vector.power)
    z = z / power if z.dtype == object else np.maximum(z / power, -2)  # the threshold is at least -1
    ranked = z if z.dtype == object else -np.sort(-z)  # balls come sorted
    ranks, sums = np.arange(1, z.shape[1] + 1), ranked.cumsum(axis=1)
    mass = sums - ranks * ranked  # above each entry, were the threshold there
    if power == 2:
        mass = (ranked * ranked).cumsum(axis=1) - ranked * (sums + mass)
    kept = (mass < 1).astype(bool)
    count = kept.sum(axis=1, keepdims=True)
    mean = (ranked * kept).sum(axis=1, keepdims=True) / count
    spare = 1 - (((ranked - mean) * (ranked - mean)) * kept).sum(axis=1, keepdims=True) * (power - 1)
    threshold = mean - (spare / count if power == 1 else np.sqrt(spare / count))
    inside = (z > threshold).astype(bool)
    gaps = np.where(inside, z - threshold, 0 * z)

    def diagonal() -> np.ndarray:
        weights = gaps if power == 2 else inside + 0 * z
        total = weights.sum(axis=1, keepdims=True)
        return weights * (total - weights) / total

    is_near = (abs(z - threshold) < abs(threshold) / 100).any(axis=1)
    return Output(gaps if power == 1 else gaps * gaps, diagonal, is_near)


def _hardmax(vector: Vector, z: np.ndarray, top: Top) -> Output:
    import numpy as np

    values = np.zeros(z.shape)
    values[top] = 1
    return Output(values, lambda: np.zeros(z.shape), is_exact=True)


_HALVES = "where a is the first half of x and b the second"
_GATE_NOTE = "The second half is the gate, as in PyTorch's glu. A fused gate_up_proj needs gate_first=1."
VECTORS = {
    vector.name: vector
    for vector in (
        Vector(
            "softmax",
            "exp(z)/sum(exp(z))",
            _softmax,
            note="A logit of +inf gives NaN in PyTorch, JAX and SciPy. Here such logits share the mass.",
        ),
        Vector("log_softmax", "z - log(sum(exp(z)))", _softmax, logarithm=True),
        Vector("softmin", "exp(-z)/sum(exp(-z))", _softmax, sign=-1),
        Vector("sparsemax", "max(z - t, 0), with t such that the sum is 1", _sparse, power=1),
        Vector("entmax15", "max(z/2 - t, 0)**2, with t such that the sum is 1", _sparse, power=2),
        Vector("hardmax", "1 at the first maximum of z, 0 elsewhere", _hardmax, power=1),
        Vector("glu", f"a*sigmoid(b), {_HALVES}", gate="sigmoid", note=_GATE_NOTE),
        Vector("swiglu", f"a*silu(b), {_HALVES}", gate="silu", note=_GATE_NOTE),
        Vector("geglu", f"a*gelu(b), {_HALVES}", gate="gelu", note=_GATE_NOTE),
        Vector("reglu", f"a*relu(b), {_HALVES}", gate="relu", note=_GATE_NOTE),
    )
}
