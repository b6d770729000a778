import json
import math

import mpmath as mp
import numpy as np
import pytest
from safetensors.numpy import save_file

import actcli
from actcli.formula.floats.vectors import VECTORS
from tests import reference
from tests.compute.test_vectors import truth
from tests.conftest import ROOT, write

TERMS = ("slope_term", "activity_term", "influence_term")


def outputs(layers, x):
    for layer in layers:
        net = [mp.fdot(row, x) + bias for row, bias in zip(layer["weight"], layer.get("bias") or [0] * 9)]
        name = layer["activation"]
        x = (
            truth(name, net, 1)
            if "max" in name
            else list(map(reference.compiled(name if "(" in name else f"{name}(x)", False), net))
        )
    return x


def by_definition(layers, x, biases):
    """log of the squared gradient for every weight, by differences."""
    step, logs = mp.mpf(2) ** -100, []
    for layer in layers:
        for row in [*layer["weight"], *([layer["bias"]] if biases else [])]:
            for j, weight in enumerate(row):
                moved = []
                for sign in (1, -1):
                    row[j] = weight + sign * step
                    moved.append(outputs(layers, x))
                row[j] = weight
                logs.append(mp.log(mp.fsum(((a - b) / (2 * step)) ** 2 for a, b in zip(*moved))))
    return logs


def sensitivity(run, layers, x, *options):
    return run("sensitivity", write("n.json", json.dumps({"network": layers, "data": [{"x": x}]})), *options)


def random_layers(names, scale=1):
    rng, widths = np.random.default_rng(len(names[-1])), [2, 3, 2, 3]
    return [
        {
            "weight": (scale * rng.normal(size=(m, n))).tolist(),
            "bias": rng.normal(size=m).tolist(),
            "activation": name,
        }
        for n, m, name in zip(widths, widths[1:], names)
    ]


def assert_matches_definition(run, layers, x, biases=False):
    (row,) = sensitivity(run, layers, [x], *["--biases"] * biases).rows
    logs = by_definition(layers, x, biases)
    assert int(row["silent_weights"]) == logs.count(-mp.inf)
    assert float(row["t1_finite"]) == pytest.approx(float(sum(filter(mp.isfinite, logs))), rel=1e-10)
    assert float(row["t1"]) == pytest.approx(float(sum(logs)), rel=1e-10)
    assert sum(float(row[term]) for term in TERMS) == pytest.approx(float(row["t1"]), rel=1e-12)


@pytest.mark.parametrize("biases", [False, True])
@pytest.mark.parametrize(
    ("names", "scale"),
    [
        (["sigmoid", "tanh", "identity"], 1),
        (["gelu", "x*tanh(exp(x))", "softmax"], 1),
        (["relu", "relu", "sigmoid"], 1),
        (["silu", "elu", "log_softmax"], 1),
        (["tanh", "mish", "entmax15"], 0.3),
        (["sigmoid", "sigmoid", "softmax"], 40),
    ],
)
def test_against_the_definition(run, names, scale, biases):
    assert_matches_definition(run, random_layers(names, scale), [0.7, -1.3], biases)


@pytest.mark.parametrize(
    "layers",
    [
        [
            {"weight": [[-900], [1]], "activation": "sigmoid"},
            {"weight": [[2, 0], [0, 3]], "activation": "tanh"},
            {"weight": [[1, 1]], "activation": "relu"},
        ],
        [
            {"weight": [[1], [2]], "activation": "tanh"},
            {"weight": [[1200, 0], [0, 1]], "activation": "sigmoid"},
        ],
        [{"weight": [[1]], "activation": "tanh"}, {"weight": [[1200], [0], [-5]], "activation": "softmax"}],
    ],
)
def test_beyond_the_range_of_floats(run, layers):
    with mp.workprec(4000):
        assert_matches_definition(run, layers, [1.0])


def test_one_saturated_sigmoid(run):
    assert sensitivity(run, [{"weight": [[800]], "activation": "sigmoid"}], [[1]]).column("t1") == [-1600]


def test_a_zero_input_silences_its_weights(run):
    (row,) = sensitivity(run, [{"weight": [[1, 1], [1, 1]]}], [[0, 3]]).rows
    assert (row["t1"], row["silent_weights"], float(row["t1_finite"])) == (
        "-inf",
        "2",
        pytest.approx(4 * math.log(3)),
    )


def test_per_unit_rows_add_up_to_the_mean(run):
    layers, x = random_layers(["sigmoid", "tanh", "softmax"]), [[1, 2], [-1, 0.01]]
    units, samples = sensitivity(run, layers, x, "--per-unit"), sensitivity(run, layers, x)
    assert [sum(units.column(term)) for term in TERMS] == pytest.approx(
        [sum(samples.column(term)) / 2 for term in TERMS]
    )
    assert [units.column(name)[1:3] for name in ("layer", "fan_in", "fan_out")] == [[0, 1], [0, 2], [3, 2]]
    assert (units.column("mean_activation")[1], units.column("near_zero_share")[1]) == (1.005, 0.5)


def test_weights_from_a_state_dict_and_samples_from_a_file(run):
    layers, x = random_layers(["tanh", "sigmoid"]), np.random.default_rng(0).normal(size=(70_000, 2))
    save_file(
        {f"{i}.{key}": np.array(layer[key]) for i, layer in enumerate(layers) for key in ("weight", "bias")},
        "m.safetensors",
    )
    named = [layer | {key: f"{i}.{key}" for key in ("weight", "bias")} for i, layer in enumerate(layers)]
    np.save("x.npy", x)
    outcome = run(
        "sensitivity", write("m.json", json.dumps({"network": named, "weights": "m.safetensors"})), "x.npy"
    )
    assert outcome.rows[-1]["sample"] == "69999"
    assert outcome.column("t1")[-1] == pytest.approx(
        float(sum(by_definition(layers, x[-1].tolist(), False))), rel=1e-10
    )


def test_shapes_that_do_not_fit(run):
    wide, narrow = {"weight": [[1, 2, 3], [4, 5, 6]]}, {"weight": [[1, 2, 3]]}
    assert sensitivity(run, [wide, narrow], [[1, 2, 3]]).is_refusal("layer 2", "(1, 3)", "(2, 3)")
    assert sensitivity(run, [wide], [[1, 2]]).is_refusal("layer 1", "(2, 3)", "(1, 2)")
    assert sensitivity(run, [wide | {"bias": [1]}], [[1, 2, 3]]).is_refusal("layer 1", "(1,)", "(2, 3)")
    assert sensitivity(run, [wide | {"activation": "log(x)"}], [[-1, -2, -3]]).is_refusal("layer 1", "domain")


def test_the_near_zero_code_has_the_lower_t1(run):
    paths = [ROOT / f"sample_configs/network_near_{code}.yaml" for code in ("zero", "one")]
    low, high = (run("sensitivity", path) for path in paths)
    assert all(a < b for a, b in zip(low.column("t1"), high.column("t1")))
    assert low.column("slope_term") == pytest.approx(high.column("slope_term"))
    low, high = (run("sensitivity", path, "--per-unit").column("mean_activation") for path in paths)
    assert low[-1] == pytest.approx(high[-1], rel=1e-14)


def relu_network():
    layers = random_layers(["relu", "relu", "softmax"])
    return layers, write("n.json", json.dumps({"network": layers})), np.array([[0.7, -1.3], [0, 2], [-1, -3]])


@pytest.mark.parametrize("biases", [False, True])
def test_units_and_bars_share_out_the_finite_part(biases):
    layers, path, x = relu_network()
    logs = np.array([by_definition(layers, sample, biases) for sample in x.tolist()], float)
    finite, silent = logs[np.isfinite(logs)].sum() / 3, np.isinf(logs).sum() / 3
    units = actcli.sensitivity(path, x, per_unit=True, biases=biases, figure=True)
    assert list(units.to_dict())[-3:] == ["influence_term", "t1_finite", "silent_share"]
    assert silent > 0 and units.t1_finite.sum() == pytest.approx(finite)
    assert sum(bar.get_height() for axes in units.figure.axes for bar in axes.patches) == pytest.approx(
        finite
    )
    if not biases:  # each weight then has a unit at both ends
        assert (units.silent_share * (units.fan_in + units.fan_out)).sum() == pytest.approx(2 * silent)
        assert units.silent_share[0] == pytest.approx(np.isinf(logs[:, 0:6:2]).mean())


@pytest.mark.parametrize(
    ("inputs", "targets"), [("X", "y"), ("x", "y"), ("data", "target"), ("X_test", "y_test")]
)
def test_targets_beside_the_samples_are_left_out(inputs, targets):
    _, path, x = relu_network()
    np.savez("d.npz", **{inputs: x[:2], targets: [1, 0]})  # as many targets as inputs, like one more sample
    found = actcli.sensitivity(path, "d.npz")
    assert found.t1_finite.tolist() == actcli.sensitivity(path, x[:2]).t1_finite.tolist()
    assert repr(targets) in found.notes[0]


def test_images_are_flattened():
    _, path, x = relu_network()
    found = actcli.sensitivity(path, x.reshape(3, 1, 2, 1))
    assert found.t1_finite.tolist() == actcli.sensitivity(path, x).t1_finite.tolist()
    assert "flattened" in found.notes[0]


def test_a_result_does_not_follow_later_changes_to_its_samples():
    _, path, x = relu_network()
    expected, found = actcli.sensitivity(path, x).t1_finite, actcli.sensitivity(path, x)
    x[:] = 0
    assert found.t1_finite.tolist() == expected.tolist()


def test_vector_functions_that_t1_does_not_cover(run):
    square = {"weight": [[1, 2], [3, 4]]}
    assert sensitivity(run, [square | {"activation": "swiglu"}], [[1, 2]]).is_refusal("layer 1", "two units")
    assert sensitivity(run, [square | {"activation": "softmax"}, square], [[1, 2]]).is_refusal("only be last")


def test_a_vector_function_with_an_unknown_jacobian_is_refused(run, monkeypatch):
    monkeypatch.setitem(VECTORS, "softmin", VECTORS["softmin"]._replace(name="novel"))
    layer = {"weight": [[1, 2], [3, 4]], "activation": "softmin"}
    assert sensitivity(run, [layer], [[1, 2]]).is_refusal("layer 1", "Jacobian")


def test_a_network_is_given_by_its_path():
    with pytest.raises(actcli.Error, match="cannot be a dict"):
        actcli.sensitivity({"network": []}, [[1, 2]])
