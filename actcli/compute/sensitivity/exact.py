"""Both passes again in ball arithmetic, for a sample in which a sum cancels.

The precision covers the cube of the smallest quantity in the sample. What is 0 even then is taken to be 0.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from flint import arb, arb_mat

from actcli.compute.sensitivity.magnitudes import Signed, evaluate_signed
from actcli.data import Layer
from actcli.errors import Error
from actcli.formula.derivative import derivatives
from actcli.formula.rigorous.balls import balls_at, working_precision
from actcli.formula.tree import Node
from actcli.frontends.functions import VectorFunction

_LEAST_BITS, _MOST_BITS = 512, 1 << 17
_ZERO = arb(0)


class ExactNetwork:
    """A network whose passes are redone exactly.

    Args:
        layers: the weights and biases.
        trees: each layer's elementwise function.
        vector: the last layer's function, if it takes a whole vector.
        undefined: makes the error for a layer whose function has no value.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        trees: Sequence[Node],
        vector: VectorFunction | None,
        undefined: Callable[[int], Error],
    ) -> None:
        self.trees, self.vector, self.undefined = trees, vector, undefined
        self.weights = [arb_mat(layer.weight.tolist()) for layer in layers]
        self.biases = [[0] * len(weight) if bias is None else bias.tolist() for weight, bias, _ in layers]
        arrays = [array for layer in layers for array in (layer.weight, layer.bias) if array is not None]
        self.weights_range = sum(_log_range(np.log(abs(array.reshape(1, -1)))) for array in arrays)

    def mend(
        self, found: Sequence[Sequence[np.ndarray]], x: np.ndarray, nets: Sequence[Signed], rows: np.ndarray
    ) -> None:
        """Overwrite these rows of each layer's `Units`."""
        for row, bits in zip(rows, self._bits_needed(x, nets, rows)):
            with working_precision(int(min(bits, _MOST_BITS))):
                is_enough = bits <= _MOST_BITS
                for units, exact in zip(found, self._backward(self._forward(x[row], is_enough), is_enough)):
                    for field, values in zip(units, exact):
                        field[row] = values

    def _bits_needed(self, x: np.ndarray, nets: Sequence[Signed], rows: np.ndarray) -> np.ndarray:
        nats = self.weights_range + _log_range(np.log(abs(x[rows])))
        layers = [  # f″ shows how near f is to a line
            evaluate_signed(derivatives(tree, 2), Signed(*(field[rows] for field in net)))
            for tree, net in zip(self.trees, nets)
        ]
        for orders in layers:
            nats = nats + _log_range(np.hstack([order.log for order in orders]))
        if self.vector and not self.vector.kind.is_sparse:
            logits = layers[-1][0].value
            nats = nats + np.ptp(logits, axis=1) / self.vector.temperature
        return _LEAST_BITS + 3 * np.nan_to_num(nats) / math.log(2)

    def _forward(self, x: np.ndarray, is_enough: bool) -> list[tuple[list[arb], list[arb]]]:
        """Each layer's outputs and slopes."""
        layers, outputs = [], x.tolist()
        for index, (weight, bias, tree) in enumerate(zip(self.weights, self.biases, self.trees)):
            sums = (weight * arb_mat(len(outputs), 1, outputs)).entries()
            net = [_settled(total + shift, is_enough) for total, shift in zip(sums, bias)]
            orders = [balls_at(order, net) for order in derivatives(tree, 1)]
            if not all(map(_is_finite, (*orders[0], *orders[1]))):
                raise self.undefined(index)
            outputs, slopes = ([_zeroed(ball, is_enough) for ball in balls] for balls in orders)
            layers.append((outputs, slopes))
        return layers

    def _backward(
        self, layers: list[tuple[list[arb], list[arb]]], is_enough: bool
    ) -> Sequence[Sequence[list[float]]]:
        """The fields of each layer's `Units`."""
        last, slopes = layers[-1]
        reach = np.eye(len(last), dtype=int).astype(object) * arb(1)  # outputs by units
        if self.vector:
            probabilities, reach = _vector_layer(self.vector, np.array(last))
            layers[-1], reach = (list(probabilities), [arb(1)] * len(slopes)), reach * slopes
        found = []
        for (outputs, slopes), weight in zip(reversed(layers), reversed(self.weights)):
            reach = np.vectorize(_zeroed, [object])(reach, is_enough)
            influence = (reach * reach).sum(axis=0)
            found.append((list(map(float, outputs)), _logs(outputs), _logs(slopes), _logs(influence)))
            if len(found) < len(layers):
                reach = np.array((arb_mat((reach * slopes).tolist()) * weight).tolist())
        return found[::-1]


def _zeroed(ball: arb, is_enough: bool) -> arb:
    """Exactly 0 if the ball holds 0, provided that the precision `is_enough`."""
    if not ball.contains(_ZERO):
        return ball
    if is_enough or ball.is_zero():
        return _ZERO
    raise Error(
        f"a sum in the network cancels beyond {_MOST_BITS:,} bits, and may or may not be 0.",
        "Scale the inputs or the weights down.",
    )


def _settled(ball: arb, is_enough: bool) -> arb:
    """The float that the ball holds, if it holds one, so that a breakpoint is met exactly."""
    ball = _zeroed(ball, is_enough)
    nearest = arb(float(ball))
    return nearest if is_enough and ball.contains(nearest) else ball


def _is_finite(ball: arb | None) -> bool:
    return ball is not None and ball.is_finite()


def _log_range(logs: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(logs), abs(logs), 0).max(axis=1)


def _logs(balls: Sequence[arb]) -> list[float]:
    sizes = [abs(ball).mid() for ball in balls]
    with working_precision():
        return [-math.inf if size.is_zero() else float(size.log()) for size in sizes]


def _vector_layer(function: VectorFunction, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The outputs and their Jacobian, as in vector_layer.py."""
    kind, z = function.kind, logits * function.sign / arb(function.temperature)
    order = np.array(sorted(range(len(z)), key=lambda place: -z[place].mid()))
    z, unit = z - z[order[0]], np.eye(len(z), dtype=int).astype(object)
    if kind.is_sparse:
        assert kind.kernel
        p = kind.kernel(kind, z[None, order], (np.array([0]), np.array([0]))).values[0][np.argsort(order)]
        p = p * arb(1)  # hardmax gives floats
        g = np.array([(mass.sqrt() if kind.power == 2 else arb(1)) if mass > 0 else arb(0) for mass in p])
    else:
        g = p = np.exp(z) / np.exp(z).sum()
    jacobian = unit - p if kind.logarithm else g * (unit - g[:, None] / g.sum())
    return np.log(p) if kind.logarithm else p, jacobian * function.sign / arb(function.temperature)
