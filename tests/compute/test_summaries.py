import math
import statistics
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import actcli
from tests.conftest import listed, write


def test_summary_of_a_trace_and_a_function(run):
    path = write("t.yaml", "data: [{x: [-1, 0, 2, .nan], y: [1, 0, 1, 5]}]")
    y, relu = run("eval", path, "relu", "--summary", "--format", "json").json()
    assert (y["function"], y["n"], y["mean"], y["saturated_share"]) == ("y", 4, 1.75, None)
    assert relu == pytest.approx(
        {"trace": "trace 1", "function": "relu", "n": 3, "nonfinite": 1, "min": 0, "max": 2, "mean": 2 / 3}
        | {"std": math.sqrt(8) / 3, "zero_share": 2 / 3, "saturated_share": 2 / 3, "max_abs_error": 1}
    )


def test_dead_units(run):
    x = np.random.default_rng(0).normal(size=(8, 256, 256)).astype(np.float32)
    x[..., :15] -= 20
    x[0, 0, 3] = np.nan
    save_file({"pre": x}, "pre.safetensors")
    outcome = run("eval", "relu", "pre.safetensors", "--per-unit")
    assert [row["unit"] for row in outcome.rows if row["dead"] == "true"] == list(map(str, range(15)))
    assert outcome.column("mean")[15:] == pytest.approx(
        np.maximum(x, 0).mean(axis=(0, 1), dtype=float)[15:], rel=1e-13
    )
    assert outcome.err.splitlines() == [
        "The units are axis 2 of 'pre' (8, 256, 256). Choose another with --unit-axis.",
        "relu: 15 of 256 units dead in 2,048 samples (|slope| < 0.001), 1 non-finite value",
    ]


@pytest.mark.parametrize(("offset", "spread"), [(1e9, 1e-3), (0, 1e200), (1.7e308, 1e300), (0, 1e-200)])
@pytest.mark.parametrize("block", [7, 1000])
def test_statistics_are_stable_whatever_the_blocks(run, monkeypatch, offset, spread, block):
    x = offset + spread * np.random.default_rng(0).normal(size=500)
    monkeypatch.setattr(
        "actcli.compute.values.row_blocks", lambda *_: [slice(i, i + block) for i in range(0, 500, block)]
    )
    (row,) = run("eval", "identity", "--x", listed(x), "--summary", "--format", "json").json()
    exact = list(map(Fraction, x))
    assert (row["mean"], row["std"]) == pytest.approx(
        (float(sum(exact) / 500), statistics.pstdev(exact)), rel=1e-12, abs=0
    )


def test_saturation_is_exact_at_its_threshold(run):
    assert run("eval", "0.25*x", "--summary", "--saturation", 0.25).column("saturated_share") == [0]
    assert run("eval", "sigmoid", "--x", "-40,0", "--summary", "--saturation", 1e-17).column(
        "saturated_share"
    ) == [0.5]


def recording(shape, axis, dtype=np.float32):
    """Units 0 and 1 never go above 0, and unit 2 does so once, at the very end."""
    x = np.random.default_rng(0).normal(size=shape)
    by_unit = np.moveaxis(x, axis, 0)
    by_unit[:3] = -abs(by_unit[:3])
    by_unit[2][(-1,) * (len(shape) - 1)] = 1
    return x.astype(dtype)


@pytest.mark.parametrize("height", [1, 4, 20, 70, 1000])
@pytest.mark.parametrize(
    ("shape", "axis", "chosen"),
    [
        ((3, 5, 6, 6), 1, None),
        ((3, 6, 6, 5), 3, None),
        ((9, 7, 5), 2, None),
        ((5, 7, 9), 0, -3),
        ((2, 4, 5, 6, 2), 2, 2),
    ],
)
def test_units_along_any_axis_whatever_the_blocks(monkeypatch, shape, axis, chosen, height):
    monkeypatch.setattr("actcli.compute.values.row_blocks", lambda *_: [slice(0, height)])
    x = recording(shape, axis)
    by_unit = np.moveaxis(x, axis, 0).reshape(5, -1).astype(float)
    found = actcli.summarise("relu", x, per="unit", unit_axis=chosen)
    assert found.dead.tolist() == [True, True, False, False, False]
    assert found.active_share.tolist() == (by_unit > 0).mean(axis=1).tolist()
    assert found.std == pytest.approx(np.maximum(by_unit, 0).std(axis=1), rel=1e-13)
    assert f"axis {axis} " in found.notes[0]


@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (2, 4, 4, 4), (2, 3, 4, 4, 4)])
def test_a_shape_that_does_not_show_its_units(run, shape):
    np.save("a.npy", np.ones(shape))
    for mode in ("--per-unit", "--per-layer"):
        assert run("eval", "relu", "a.npy", mode).is_refusal(str(shape), "--unit-axis")
    assert run("eval", "relu", "a.npy", "--per-layer", "--unit-axis", 1).column("units") == [shape[1]]
    assert run("eval", "relu", "a.npy", "--per-layer", "--unit-axis", 5).is_refusal("no axis 5")
    assert "no effect" in run("eval", "relu", "a.npy", "--summary", "--unit-axis", 1).err


def test_vector_functions_keep_the_last_axis():
    x = recording((2, 5, 6, 6), 1).astype(float)
    p = np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)
    assert actcli.summarise("softmax", x, per="unit").max == pytest.approx(p.max(axis=(0, 2, 3)), rel=1e-13)


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn])
def test_layers(run, dtype):
    layers = {"h.10": recording((4, 40, 32, 32), 1, dtype), "h.2": recording((3, 900, 100), 2, dtype)}
    layers["h.2"][0, 0, 0] = np.nan
    save_file(layers, "a.safetensors")
    rows = run("eval", "relu", "a.safetensors", "--per-layer", "--format", "json").json()
    for row, key, units in zip(rows, ["h.2", "h.10"], [100, 40], strict=True):
        x = layers[key].astype(float)
        size, x = x.size, x[np.isfinite(x)]
        y, active = np.maximum(x, 0), (x > 0).mean()
        expected = {
            "n": x.size, "nonfinite": size - x.size,
            "min": 0, "max": y.max(), "mean": y.mean(), "std": y.std(),
            "zero_share": 1 - active, "saturated_share": 1 - active,
            "units": units, "samples": size // units, "dead": 2, "never_active": 2,
            "active_share": active, "input_mean": x.mean(), "input_std": x.std(),
            "peak": y.max(),
            "peak_unit": np.argwhere(layers[key] == y.max())[:, 2 if units == 100 else 1].min(),
            "kurtosis": np.mean((y - y.mean()) ** 4) / y.var() ** 2,
        }  # fmt: skip
        assert (row.pop("trace"), row.pop("function"), row.pop("max_abs_error")) == (key, "relu", None)
        assert row == pytest.approx(expected, rel=1e-12) and list(row) == list(expected)


@pytest.mark.parametrize("per", [None, "unit", "layer"])
@pytest.mark.parametrize(
    ("functions", "options"),
    [
        ((), {}),
        (("tanh", "log(x)"), {}),
        (("sigmoid",), {"derivative": 1}),
        (("silu",), {"dtype": "float8_e5m2"}),
        (("silu",), {"times": "up"}),
    ],
)
def test_counting_16_bit_values_changes_no_result(monkeypatch, functions, options, per):
    monkeypatch.setattr("actcli.compute.summary.narrow._WORTH_COUNTING", 0)
    x = recording((4, 16, 32, 32), 1, np.float16)
    x[:, 3], x[:, 4], x[:, 5] = np.nan, 20 * np.sign(x[:, 4]), 0 * x[:, 5]
    x[0, :2, 0, 0] = np.inf
    narrow, wide = (
        actcli.summarise(
            *functions,
            {"a": x.astype(dtype), "up": x[::-1]} if "times" in options else x.astype(dtype),
            per=per,
            **options,
        )
        for dtype in (np.float16, np.float32)
    )
    assert narrow.notes == wide.notes
    for name, column in wide.to_dict().items():
        for one, other in zip(narrow[name].tolist(), column.tolist(), strict=True):
            assert one == other or one == pytest.approx(other, rel=1e-12, nan_ok=True), name


@pytest.mark.parametrize("last", [1, 1 + 2**-20])
def test_float32_that_is_or_is_almost_widened_bfloat16(last):
    x = recording((3, 900, 100), 2, ml_dtypes.bfloat16).astype(np.float32)
    x[-1, -1, 2] = last
    found = actcli.summarise("relu", x, per="layer")
    assert found.dead[0] == 2 and found.input_mean[0] == pytest.approx(x.mean(dtype=float), rel=1e-13, abs=0)


def test_a_mean_near_zero_keeps_its_digits_when_values_are_counted():
    half = np.random.default_rng(0).normal(size=150_000).astype(np.float16)
    x = np.concatenate([half, -half, [np.float16(1)]])
    assert actcli.summarise(x).mean[0] == pytest.approx(1 / x.size, rel=1e-12, abs=0)


def test_without_a_function_a_unit_that_never_changes_is_dead():
    outputs = np.array([[0, 6, 0, -1], [0, 6, 1, -2]])
    found = actcli.summarise(outputs, per="layer")
    assert (found.dead[0], found.never_active[0], found.active_share[0]) == (2, 2, 3 / 8)
    assert actcli.summarise(outputs, per="unit").dead.tolist() == [True, True, False, False]


def test_a_gap_is_no_result(run):
    outcome = run("eval", "relu", write("a.csv", "x,y\n1,1\n2,\n3,nan\n"), "--summary")
    assert (outcome.column("n"), outcome.column("nonfinite")) == ([1, 3], [1, 0])
    assert "1 missing value" in outcome.err
    assert run("eval", "relu", write("b.csv", "a,b\n1,\n2,nan\n3,4\n"), "--per-unit").column("nonfinite") == [
        0,
        1,
    ]


def test_the_figure_shows_the_table(run):
    layers = {"b": recording((50, 10), 1), "a": recording((50, 8), 1)}
    found = actcli.summarise("relu", layers, per="layer", figure=True)
    units, values, inputs, outliers = found.drawing.panels
    assert list(units.categories) == ["a", "b"] and units.series[0].y.tolist() == [2 / 8, 2 / 10]
    assert [series.label for series in units.series] == ["dead = never active"] and "relu" in inputs.title
    assert values.series[0].y.tolist() == found.active_share.tolist()
    assert inputs.series[0].spread.tolist() == found.input_std.tolist()
    assert outliers.y_scale == "log" and outliers.series[0].y.tolist() == found.peak.tolist()
    np.savez("a.npz", **layers)
    assert run("eval", "relu", "a.npz", "--per-unit", "-o", "a.png").is_refusal("--per-layer")
    assert run("eval", "relu", "a.npz", "--per-unit", "--per-layer").is_refusal("one or the other")


def test_inputs_too_large_for_a_format_are_counted():
    x = np.tile(np.array([1, 1000], np.float16), 150_000)
    found = actcli.summarise("relu", x, dtype="float8_e4m3fn")
    assert found.nonfinite[0] == 150_000 and "150,000 inputs too large" in found.notes[0]


@pytest.mark.parametrize(("offset", "spread"), [(1e9, 1e-3), (0, 1e200), (0, 1e-200), (0, 1e80)])
def test_kurtosis_is_stable_whatever_the_blocks(monkeypatch, offset, spread):
    monkeypatch.setattr("actcli.compute.values.row_blocks", lambda *_: [slice(0, 7)])
    x = offset + spread * (np.random.default_rng(0).exponential(size=(60, 3)) * [1, -9, 3])
    exact = list(map(Fraction, x.ravel()))
    mean = sum(exact) / 180
    kurtosis = 180 * sum((v - mean) ** 4 for v in exact) / sum((v - mean) ** 2 for v in exact) ** 2
    found = actcli.summarise(x, per="layer")
    assert found.kurtosis[0] == pytest.approx(float(kurtosis), rel=1e-12)
    assert (found.peak[0], found.peak_unit[0]) == (abs(x).max(), abs(x).max(axis=0).argmax())


def test_panels_that_say_nothing_are_left_out():
    x = np.random.default_rng(0).normal(size=(50, 4))
    panels = actcli.summarise("tanh", x, per="layer", figure=True).drawing.panels
    assert [panel.title for panel in panels] == ["Inputs of tanh", "Outliers"]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_no_unit_is_dead_by_slopes_that_training_does_not_use(dtype):
    rounding = actcli.function("round(x)").definition
    origin = rounding.origin._replace(unseen_backward=("detach",))
    function, x = actcli.Function(rounding._replace(origin=origin)), recording((3, 900, 100), 2, dtype)
    found = actcli.summarise(function, x, per="layer", figure=True)
    assert str(found.dead[0]) in ("None", "nan") and str(found.saturated_share[0]) in ("None", "nan")
    assert found.never_active[0] == 2 and "(detach)" in found.notes[-1]


def test_histograms_of_layers_share_an_axis():
    x = np.random.default_rng(0).normal(size=(50, 8))
    narrow, wide = actcli.plot("relu", {"a": x, "b": 5 * x}).axes[:2]
    assert narrow.get_xlim() == wide.get_xlim() and wide.get_xlim()[1] > 10
