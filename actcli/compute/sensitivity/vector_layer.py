"""A network's last layer when its activation is softmax or a relative."""

from collections.abc import Sequence

import numpy as np

from actcli.compute.sensitivity.magnitudes import Gradients, Signed
from actcli.compute.vectors import evaluate_vector
from actcli.errors import Error, excerpt
from actcli.formula.tree import Node, node
from actcli.frontends.functions import AnyFunction, VectorFunction

# Those whose Jacobian has the form in `vector_layer`. A vector function's own record holds only the diagonal.
_DERIVED = ("softmax", "log_softmax", "softmin", "sparsemax", "entmax15", "hardmax")


def check_last(functions: Sequence[AnyFunction]) -> None:
    for number, function in enumerate(functions, 1):
        if not isinstance(function, VectorFunction):
            continue
        place = f"layer {number}: {excerpt(function.label)}"
        if function.kind.gate:
            raise Error(
                f"{place} multiplies two units, which T1 does not cover.", "Use an elementwise function."
            )
        if function.kind.name not in _DERIVED:
            raise Error(
                f"{place} has a Jacobian that T1 does not cover.", f"Use one of {', '.join(_DERIVED)}."
            )
        if number < len(functions):
            raise Error(f"{place} can only be last.", "Use an elementwise function.")
        if function.temperature == 0:
            raise Error(f"{place} has no slope at temperature 0.", "Use a positive one.")


def elementwise(function: AnyFunction) -> Node:
    """What is applied to each net input: for a vector function, to make its logit."""
    return (function.inner or node("x")) if isinstance(function, VectorFunction) else function.tree


def vector_layer(
    function: VectorFunction, net: np.ndarray, logits: np.ndarray, slopes: Signed
) -> tuple[Signed, Gradients, np.ndarray | None]:
    """The outputs; the columns of their Jacobian by the net inputs; and the top classes, if these sum to 0.

    By the logits, column i is g[i]*(e[i] - g/sum(g))/temperature, where g is p for softmax, sqrt(p) for
    entmax15 and 1 on the support for sparsemax. For log_softmax it is (e[i] - p[i])/temperature.
    """
    kind, unit = function.kind, np.eye(net.shape[1])[:, None]
    values = evaluate_vector(function, net, 0, None)[0]
    if kind.is_sparse:
        log_g = np.where(values > 0, np.log(values) * (1 - 1 / kind.power), -np.inf)
    else:
        log_g = function.sign * logits
        log_g = (log_g - log_g.max(axis=1, keepdims=True)) / function.temperature
        log_g -= np.logaddexp.reduce(log_g, axis=1, keepdims=True)
    log_q = log_g - np.logaddexp.reduce(log_g, axis=1, keepdims=True)
    samples, top = np.arange(len(net)), log_q.argmax(axis=1)
    if kind.logarithm:
        columns, log_g = Gradients(unit - np.exp(log_q), np.zeros(net.shape)).normalised()
    else:
        columns = unit - np.exp(log_q).T[:, :, None]
        log_q[samples, top] = -np.inf
        log_rest = np.logaddexp.reduce(log_q, axis=1)  # of 1 - q[top], which may be far below 1e-16
        columns[:, samples, top] = -np.nan_to_num(np.exp(log_q - log_rest[:, None])).T
        columns[top, samples, top] = 1
        log_g[samples, top] += log_rest
    reach = Gradients(columns * slopes.sign, log_g + slopes.log - np.log(function.temperature))
    return Signed.of(values), reach, None if function.inner else top


def on_edge(function: VectorFunction, logits: np.ndarray, outputs: np.ndarray, share: float) -> np.ndarray:
    """The samples in which rounding may decide whether a class gets any mass."""
    if not function.kind.is_sparse:
        return np.zeros(len(logits), bool)
    z = function.sign * logits / function.temperature / function.kind.power
    threshold = (z.max(axis=1) - outputs.max(axis=1) ** (1 / function.kind.power))[:, None]
    return (abs(z - threshold) < share * (1 + abs(z))).any(axis=1)
