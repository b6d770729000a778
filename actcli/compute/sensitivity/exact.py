"""Both passes again in ball arithmetic, for a sample in which a sum cancels.

The precision covers the cube of the smallest quantity in the sample. What is 0 even then is taken to be 0.
"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from flint import arb, arb_mat

from actcli.compute.sensitivity.magnitudes import Signed, evaluate_signed
from actcli.errors import Error
from actcli.formula.derivative import derivatives
from actcli.formula.rigorous.balls import balls_at, working_precision
from actcli.frontends.functions import VectorFunction

if TYPE_CHECKING:
    from actcli.compute.sensitivity.network import Network, Units

_LEAST_BITS, _MOST_BITS = 512, 1 << 17
_ZERO = arb(0)


class ExactNetwork:
    def __init__(self, network: "Network") -> None:
        self.network, layers = network, network.layers
        self.weights = [arb_mat(layer.weight.tolist()) for layer in layers]
        self.biases = [[0] * len(each.weight) if each.bias is None else each.bias.tolist() for each in layers]
        arrays = [each for layer in layers for each in (layer.weight, layer.bias) if each is not None]
        self.weights_range = sum(_log_range(np.log(abs(each.reshape(1, -1)))) for each in arrays)

    def mend(self, found: "Sequence[Units]", x: np.ndarray, nets: Sequence[Signed], rows: np.ndarray) -> None:
        """Overwrite these rows."""
        nats = self.weights_range + _log_range(np.log(abs(x[rows])))
        layers = [  # f″ shows how near f is to a line
            evaluate_signed(derivatives(tree, 2), Signed(*(each[rows] for each in net)))
            for tree, net in zip(self.network.trees, nets)
        ]
        for orders in layers:
            nats = nats + _log_range(np.hstack([each.log for each in orders]))
        if (vector := self.network.vector) and not vector.kind.is_sparse:
            logits = layers[-1][0].value
            nats = nats + np.ptp(logits, axis=1) / vector.temperature
        for row, bits in zip(rows, _LEAST_BITS + 3 * np.nan_to_num(nats) / math.log(2)):
            with working_precision(int(min(bits, _MOST_BITS))):
                for units, exact in zip(found, self._passes(x[row], bits <= _MOST_BITS)):
                    for field, values in zip(units, exact):
                        field[row] = values

    def _passes(self, x: np.ndarray, is_enough: bool) -> Sequence[Sequence[list[float]]]:
        def zeroed(ball: arb) -> arb:
            if not ball.contains(_ZERO):
                return ball
            if is_enough or ball.is_zero():
                return _ZERO
            raise Error(
                f"a sum in the network cancels beyond {_MOST_BITS:,} bits, and may or may not be 0.",
                "Scale the inputs or the weights down.",
            )

        def settled(ball: arb) -> arb:
            """The float that the ball holds, if it holds one, so that a seam is met exactly."""
            nearest = arb(float(ball := zeroed(ball)))
            return nearest if is_enough and ball.contains(nearest) else ball

        layers, before = [], x.tolist()
        for index, (weight, bias, tree) in enumerate(zip(self.weights, self.biases, self.network.trees)):
            sums = (weight * arb_mat(len(before), 1, before)).entries()
            net = [settled(each + shift) for each, shift in zip(sums, bias)]
            orders = [balls_at(each, net) for each in derivatives(tree, 1)]
            before, slopes = ([zeroed(ball) for ball in each if _is_finite(ball)] for each in orders)
            if len(before) + len(slopes) < 2 * len(net):
                raise self.network.undefined(index)
            layers.append((before, slopes))
        reach = np.eye(len(before), dtype=int).astype(object) * arb(1)  # outputs by units
        if self.network.vector:
            outputs, reach = _vector_layer(self.network.vector, np.array(before))
            layers[-1], reach = (list(outputs), [arb(1)] * len(slopes)), reach * slopes
        found = []
        for (outputs, slopes), weight in zip(reversed(layers), reversed(self.weights)):
            reach = np.vectorize(zeroed, [object])(reach)
            influence = (reach * reach).sum(axis=0)
            found.append((list(map(float, outputs)), _logs(outputs), _logs(slopes), _logs(influence)))
            if len(found) < len(layers):
                reach = np.array((arb_mat((reach * slopes).tolist()) * weight).tolist())
        return found[::-1]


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
        g = np.array([(each.sqrt() if kind.power == 2 else arb(1)) if each > 0 else arb(0) for each in p])
    else:
        g = p = np.exp(z) / np.exp(z).sum()
    jacobian = unit - p if kind.logarithm else g * (unit - g[:, None] / g.sum())
    return np.log(p) if kind.logarithm else p, jacobian * function.sign / arb(function.temperature)
