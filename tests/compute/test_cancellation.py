"""T1 on networks full of ties, dead units and whole weights, against mpmath in forward mode."""

import json

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.compute.sensitivity.exact import ExactNetwork
from tests.conftest import write

BITS = 3000
FUNCTIONS = {  # value and slope, with PyTorch's slope at a kink
    "identity": lambda s: (s, 1),
    "relu": lambda s: (max(s, 0), int(s > 0)),
    "hardtanh": lambda s: (min(max(s, -1), 1), int(-1 < s < 1)),
    "tanh": lambda s: (mp.tanh(s), mp.sech(s) ** 2),
    "sigmoid": lambda s: (mp.sigmoid(s), mp.sigmoid(s) * mp.sigmoid(-s)),
    "silu": lambda s: (s * mp.sigmoid(s), mp.sigmoid(s) * (1 + s * mp.sigmoid(-s))),
}
VECTORS = ("softmax", "log_softmax", "sparsemax", "softmax(3*tanh(x/3))")


def dot(a, b):
    """Without the rounding that is left where the sum is a whole number."""
    total, size = mp.fdot(a, b), mp.fdot(map(abs, a), map(abs, b))
    return mp.nint(total) if abs(total - mp.nint(total)) < mp.ldexp(size, 50 - BITS) else total


def activated(name, net):
    """The outputs, and their Jacobian."""
    places = range(len(net))
    if name in FUNCTIONS:
        values, slopes = zip(*map(FUNCTIONS[name], net))
        return values, [[slopes[k] * (k == i) for i in places] for k in places]
    if name == "sparsemax":
        kept = [dot([1, -1], [1, mp.fsum(max(other - s, 0) for other in net)]) > 0 for s in net]
        return net, [[kept[k] * kept[i] * ((k == i) - mp.mpf(1) / sum(kept)) for i in places] for k in places]
    logits, slopes = zip(*((3 * mp.tanh(s / 3), mp.sech(s / 3) ** 2) if "(" in name else (s, 1) for s in net))
    p = [1 / mp.fsum(mp.exp(other - logit) for other in logits) for logit in logits]
    rest = [[mp.fsum(p[:i] + p[i + 1 :]) if k == i else -p[i] for i in places] for k in places]
    return p, [[(1 if "log" in name else p[k]) * rest[k][i] * slopes[i] for i in places] for k in places]


def logs_by_weight(layers, x):
    tangents = []  # of the present layer's outputs, by each weight so far
    for layer in layers:
        rows = range(len(layer["weight"]))
        tangents = [[dot(row, tangent) for row in layer["weight"]] for tangent in tangents]
        tangents += [[source * (k == i) for k in rows] for i in rows for source in x]
        net = [dot([*row, bias], [*x, 1]) for row, bias in zip(layer["weight"], layer["bias"])]
        x, jacobian = activated(layer["activation"], net)
        tangents = [[dot(row, tangent) for row in jacobian] for tangent in tangents]
    return [mp.log(+mp.fdot(tangent, tangent)) for tangent in tangents]


def random_network(rng):
    widths = rng.integers(1, 4, rng.integers(3, 5))
    names = [*rng.choice(list(FUNCTIONS), len(widths) - 2), rng.choice([*FUNCTIONS, *VECTORS, "softmax"])]
    layers = [
        {
            "weight": rng.choice([-3, -1, -1, 0, 1, 1, 2], (outputs, inputs)).tolist(),
            "bias": rng.choice([0, 0, 0, 0, 1, -1, 40, -50], outputs).tolist(),
            "activation": str(name),
        }
        for inputs, outputs, name in zip(widths, widths[1:], names)
    ]
    place = rng.integers(len(layers) - 1)
    first, second, factor = layers[place], layers[place + 1], int(rng.choice([1, 3, 7]))
    first["weight"].append([factor * weight for weight in first["weight"][0]])  # a unit's multiple,
    first["bias"].append(int(rng.choice([factor * first["bias"][0], 40])))
    for row in second["weight"]:  # against which most of the next layer weighs it
        row.append(row[0])
        row[0] *= -factor if rng.random() < 0.8 else 1
    return layers, rng.choice([-1, 0, 0.1, 1, 1, 2], (2, widths[0])).tolist()


def sensitivity(layers, samples):
    return actcli.sensitivity(write("n.json", json.dumps({"network": layers})), samples)


def assert_right(layers, samples):
    found = sensitivity(layers, samples)
    for x, silent, finite in zip(samples, found.silent_weights, found.t1_finite):
        with mp.workprec(BITS):
            logs = logs_by_weight(layers, x)
        assert silent == logs.count(-mp.inf)
        assert finite == pytest.approx(float(sum(filter(mp.isfinite, logs))), rel=1e-11, abs=1e-10)


@pytest.mark.parametrize("seed", range(90))
def test_random_networks(seed):
    assert_right(*random_network(np.random.default_rng(seed)))


def layer(weight, activation, bias=None):
    return {"weight": weight, "bias": bias or [0] * len(weight), "activation": activation}


def test_tied_classes():
    found = sensitivity([layer([[1]], "identity"), layer([[0], [1], [1]], "softmax", [-50, 0, -1])], [[1]])
    assert found.t1 == pytest.approx([-209.424386349], abs=1e-9)


def test_paths_that_cancel():
    layers = [layer([[1]], "tanh"), layer([[-30], [60]], "relu", [40, 0]), layer([[60, 30]], "identity")]
    found = sensitivity(layers, [[1]])
    assert (found.t1, found.silent_weights) == (-np.inf, 1)


@pytest.mark.parametrize(
    "layers",
    [
        [layer([[40]], "tanh"), layer([[-1]], "relu", [1]), layer([[2]], "identity")],  # 1 - tanh(40) > 0
        [layer([[40]], "tanh"), layer([[1]], "hardtanh")],
        [layer([[1]], "tanh"), layer([[1], [-1]], "silu"), layer([[1, 1]], "identity", [0])],
        [layer([[1]], "tanh"), layer([[1], [1]], "silu", [50, 60]), layer([[1, -1]], "identity")],
        [
            layer([[1]], "tanh"),
            layer([[3], [1]], "relu"),
            layer([[0, 0], [1, 0], [0, 3]], "softmax", [-70, 0, 1]),
        ],
    ],
)
def test_what_is_left_after_cancelling(layers):
    assert_right(layers, [[1]])


@pytest.mark.parametrize("last", ["softmax", "log_softmax", "sigmoid"])
@pytest.mark.parametrize("step", [1, 0.25, 40])
def test_ternary_weights_cancel_exactly_in_floats(monkeypatch, last, step):
    monkeypatch.delattr(ExactNetwork, "mend")
    rng = np.random.default_rng(3)
    layers = [
        layer((scale * rng.integers(-1, 2, shape)).tolist(), name)
        for shape, scale, name in [((5, 2), 1, "relu"), ((5, 5), 1, "relu"), ((3, 5), step, last)]
    ]
    assert_right(layers, [[3, -7], [-5, 2], [1 / 256, -1 / 256]])


def test_paths_too_large_to_cancel_exactly():
    large = 2**30 + 1  # large*large - (large + 1)*(large - 1) is 1, and 0 in floats
    hidden = layer([[large], [large + 1]], "relu")
    assert_right([layer([[1]], "relu"), hidden, layer([[large, 1 - large]], "identity")], [[1]])


def test_a_constant_that_floats_lose():
    layers = [layer([[1]], "x + 1e-30"), layer([[1]], "relu", [-1])]
    assert sensitivity(layers, [[1]]).t1 == pytest.approx([0], abs=1e-12)


def test_hardmax_after_a_sum_that_cancels():
    layers = [layer([[1], [1]], "tanh"), layer([[1, -1]], "relu"), layer([[1], [2]], "hardmax", [0, 1])]
    assert sensitivity(layers, [[1]]).silent_weights == 6


def test_a_sum_that_cannot_be_told_from_zero_is_refused():
    with pytest.raises(actcli.Error, match="may or may not be 0"):
        sensitivity([layer([[1e6]], "tanh"), layer([[-1]], "relu", [1])], [[1]])
