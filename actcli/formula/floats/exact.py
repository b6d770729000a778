"""The values of a tree at the inputs where float64 computes every step with no rounding at all.

An error bound cannot show that a kernel is exactly right, and Arb takes microseconds for each input.
This takes nanoseconds, and covers the piecewise linear functions that kernels do get exactly right.
"""

import numpy as np

from actcli.formula.floats.sums import exact_product, exact_sum
from actcli.formula.tree import Node, interpret

_NOT_EXACT = np.float64("nan")
_SMALLEST, _LARGEST = 1e-280, 1e280  # between these, the error of a product is itself a float


def exact_values(tree: Node, x: np.ndarray) -> np.ndarray:
    """The tree at each finite x, or NaN where a step that matters rounds, or is no plain arithmetic."""
    x = x.astype(np.float64, copy=False)
    with np.errstate(all="ignore"):
        (values,) = interpret((tree,), lambda step, *args: x if step.op == "x" else _step(step, *args))
    return np.broadcast_to(values, x.shape)


def _step(tree: Node, *args: np.ndarray) -> np.ndarray | np.float64:
    """Lemma: a result is exact if its operands are and its own rounding error is 0. NaN passes on."""
    match tree.op:
        case "const" if abs(tree.value) < _LARGEST and float(tree.value) == tree.value:
            return np.float64(float(tree.value))
        case "neg":
            return -args[0]
        case "floor":
            return np.floor(args[0])
        case "tie":
            return args[0]
        case "add":
            total, error = exact_sum(*args)
            return np.where(error == 0, total, _NOT_EXACT)
        case "mul":
            return _product(*args)
        case "div":
            quotient = args[0] / args[1]
            return np.where(_product(quotient, args[1]) == args[0], quotient, _NOT_EXACT)
        case "select":
            a, b, *branches = args
            return np.select([a < b, a == b, a > b], branches, _NOT_EXACT)
    return _NOT_EXACT


def _product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    product, error = exact_product(a, b)
    has_no_underflow = (abs(product) > _SMALLEST) | (a == 0) | (b == 0)
    return np.where((error == 0) & has_no_underflow, product, _NOT_EXACT)
