"""One pass forward through a dense network, and one back for each output."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from actcli.compute.sensitivity.magnitudes import SAFE_LOG, Gradients, Signed, cancels, evaluate_signed
from actcli.compute.sensitivity.paths import log_influences, multiply_exactly
from actcli.compute.sensitivity.vector_layer import check_last, elementwise, on_edge, vector_layer
from actcli.data import Layer
from actcli.errors import Error, excerpt
from actcli.formula.derivative import derivatives
from actcli.formula.tree import Node, nodes
from actcli.frontends.functions import AnyFunction, VectorFunction

if TYPE_CHECKING:
    from actcli.compute.sensitivity.exact import ExactNetwork

_CANCELLED = 1e-6  # over the number of units: a sum below this share of its terms has lost too many digits
_BREAKPOINTS = 6  # activations change their formula at whole numbers up to this
# Steps to a unit. A sum of their products below _LARGEST has 48 bits, with 5 to spare for the activation.
_INPUT_STEPS, _WEIGHT_STEPS, _LARGEST = 2**16, 2**8, 2**24
_LINEAR = {"x", "add", "neg", "select", "tie"}


class Units(NamedTuple):
    """One layer, the inputs being layer 0. Each array is samples by units."""

    activation: np.ndarray
    log_activation: np.ndarray
    log_slope: np.ndarray
    log_influence: np.ndarray


class Network:
    """A dense network, with its activations. Sizes are kept as logarithms, so that none underflows."""

    def __init__(self, layers: Sequence[Layer], functions: Sequence[AnyFunction]) -> None:
        check_last(functions)
        self.layers, self.functions = layers, functions
        self.trees = [elementwise(function) for function in functions]
        self.vector = functions[-1] if isinstance(functions[-1], VectorFunction) else None
        self.widths = [layers[0].weight.shape[1], *(len(layer.weight) for layer in layers)]
        self.share = _CANCELLED / sum(self.widths[1:])
        weights = [layer.weight for layer in layers[1:]]
        self._has_exact_paths = all(map(_is_linear, self.trees[1:-1])) and multiply_exactly(weights)

    @np.errstate(all="ignore")
    def units(self, x: np.ndarray) -> list[Units]:
        """In floats, and again in balls for each sample in which a sum cancels."""
        nets, outputs, slopes, doubtful = self._forward(x)
        count, zeros = self.widths[-1], np.zeros(x.shape)
        # The gradient of the network's outputs by each unit's output, to begin with those of the last layer.
        reach = Gradients(
            np.broadcast_to(np.eye(count)[:, None], (count, len(x), count)), np.zeros((len(x), count))
        )
        pivots = None
        if self.vector:
            logits = outputs[-1].value
            if not np.isfinite(logits[~doubtful]).all():
                raise self.undefined(len(nets) - 1)
            outputs[-1], reach, pivots = vector_layer(self.vector, nets[-1].value, logits, slopes[-1])
            slopes[-1] = Signed.of(np.ones(logits.shape))
            doubtful |= on_edge(self.vector, logits, outputs[-1].value, self.share)
        hidden, cancelled = self._backward(reach.through(slopes[-1]), pivots, slopes[1:-1])
        found = [
            Units(output.value, output.log, slope.log, influence)
            for output, slope, influence in zip(outputs, slopes, [*hidden, reach.log_square_norm()])
        ]
        if len(rows := np.flatnonzero(doubtful | cancelled)):
            self._exact.mend(found, x, nets, rows)
        return [Units(x, np.log(abs(x)), zeros, zeros), *found]

    def _backward(
        self, reach: Gradients, pivots: np.ndarray | None, slopes: Sequence[Signed]
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Each hidden layer's log influence, and the samples in which a sum cancels."""
        weights = [layer.weight for layer in self.layers[1:]]
        if self._has_exact_paths:
            return log_influences(reach, pivots, weights, [slope.value for slope in slopes], self.share)
        found: list[np.ndarray] = []
        doubtful = np.zeros(len(reach.log), bool)
        for place in reversed(range(len(weights))):
            reach, cancelled = _back(reach, weights[place], pivots, self.share)
            found.insert(0, reach.log_square_norm())
            doubtful, pivots = doubtful | cancelled, None
            if place:
                reach = reach.through(slopes[place - 1])
        return found, doubtful

    def _forward(self, x: np.ndarray) -> tuple[list[Signed], list[Signed], list[Signed], np.ndarray]:
        nets, outputs, slopes, doubtful = [], [Signed.of(x)], [], np.zeros(len(x), bool)
        for index, (layer, tree) in enumerate(zip(self.layers, self.trees)):
            net, cancelled = _net_input(outputs[-1], layer, _has_breakpoints(tree), self.share)
            is_logit = tree.op == "x" and isinstance(self.functions[index], VectorFunction)  # 0 is like any
            if cancelled.any() and not is_logit:
                doubtful[cancelled] |= ~self._is_exact([output.value[cancelled] for output in outputs])
            output, slope = evaluate_signed(derivatives(tree, 1), net)
            if not (((output.log < np.inf) & (slope.log < np.inf)) | doubtful[:, None]).all():
                raise self.undefined(index)
            nets.append(net)
            outputs.append(output)
            slopes.append(slope)
        return nets, outputs[1:], slopes, doubtful

    def undefined(self, index: int) -> Error:
        label = excerpt(self.functions[index].label)
        return Error(
            f"layer {index + 1}: {label} has no finite value or slope at some net input.", "Check its domain."
        )

    def _is_exact(self, inputs: list[np.ndarray]) -> np.ndarray:
        """The samples that have met only sums of small binary fractions, which floats do not round."""
        is_exact = np.full(len(inputs[0]), all(map(_is_linear, self.trees[: len(inputs) - 1])))
        for x, layer, is_coarse in zip(inputs, self.layers, self._is_coarse):
            sizes = abs(x) @ abs(layer.weight.T)
            is_exact &= is_coarse & _coarse(x).all(axis=1) & (sizes < _LARGEST).all(axis=1)
        return is_exact

    @cached_property
    def _is_coarse(self) -> list[bool]:
        return [
            bool(_coarse(weight, _WEIGHT_STEPS).all() and (bias is None or _coarse(bias).all()))
            for weight, bias, _ in self.layers
        ]

    @cached_property
    def _exact(self) -> "ExactNetwork":
        from actcli.compute.sensitivity.exact import ExactNetwork

        return ExactNetwork(self.layers, self.trees, self.vector, self.undefined)


def _coarse(values: np.ndarray, steps: int = _INPUT_STEPS) -> np.ndarray:
    return (abs(values) < _LARGEST) & (values * steps % 1 == 0)


def _is_linear(tree: Node) -> bool:
    """Piecewise, with constants that add to a coarse value without rounding."""
    return all(_coarse(step.value) if step.op == "const" else step.op in _LINEAR for step in nodes(tree))


def _has_breakpoints(tree: Node) -> bool:
    return any(step.op in ("select", "floor") for step in nodes(tree))


def _back(
    reach: Gradients, weight: np.ndarray, pivots: np.ndarray | None, share: float
) -> tuple[Gradients, np.ndarray]:
    """With pivots, a shift of all logits changes nothing. Taking off the top class's row keeps that exact,
    which spares the balls where classes share a weight."""
    found, cancelled = reach.times(weight, share)
    for pivot in () if pivots is None else set(pivots[cancelled].tolist()):
        rows = cancelled & (pivots == pivot)
        part = Gradients(reach.direction[:, rows], reach.log[rows])
        (found.direction[:, rows], found.log[rows]), cancelled[rows] = part.times(
            weight - weight[pivot], share
        )
    return found, cancelled


def _net_input(
    before: Signed, layer: Layer, has_breakpoints: bool, share: float
) -> tuple[Signed, np.ndarray]:
    """Also the samples in which rounding may decide its side of 0, or of a breakpoint."""
    bias = np.zeros(len(layer.weight)) if layer.bias is None else layer.bias
    net = Signed.of(before.value @ layer.weight.T + bias)
    gaps = abs(
        net.value - np.rint(net.value).clip(-_BREAKPOINTS, _BREAKPOINTS) if has_breakpoints else net.value
    )
    cancelled = cancels(gaps, abs(before.value), abs(layer.weight.T), abs(bias), share)
    lost = ~(abs(net.log) < SAFE_LOG)
    rows = np.flatnonzero(lost.any(axis=1))
    rows = rows[before.extreme[rows].any(axis=1) | ~np.isfinite(net.value[rows]).all(axis=1)]
    if len(rows):
        terms = Gradients(
            np.pad(before.sign[rows], ((0, 0), (0, 1)), constant_values=1)[None],
            np.pad(before.log[rows], ((0, 0), (0, 1))),
        )
        (direction, logs), also_cancelled = terms.times(np.vstack([layer.weight.T, bias]), share)
        cancelled[rows] |= also_cancelled
        for field, exact in zip(net, (direction[0] * np.exp(logs), direction[0], logs)):
            field[rows] = np.where(lost[rows], exact, field[rows])
    return net, cancelled
