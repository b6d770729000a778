import math

import mpmath as mp
import numpy as np
import pytest

import actcli
from tests import reference
from tests.conftest import listed, write

NAMES = ["softmax", "log_softmax", "softmin", "sparsemax", "entmax15"]


def truth(name, logits, temperature):
    z = [mp.mpf(x) / temperature * (-1 if name == "softmin" else 1) for x in logits]
    z = [logit - max(z) for logit in z]
    if "soft" in name:
        total = mp.log(mp.fsum(map(mp.exp, z)))
        return [logit - total if name == "log_softmax" else mp.exp(logit - total) for logit in z]
    power, lo, hi = 1 if name == "sparsemax" else 2, mp.mpf(-1), mp.mpf(0)
    for _ in range(420):
        middle = (lo + hi) / 2
        lo, hi = (
            (middle, hi) if sum(max(logit / power - middle, 0) ** power for logit in z) > 1 else (lo, middle)
        )
    return [max(logit / power - hi, 0) ** power for logit in z]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("logits", "temperature"),
    [
        ([2, 1.25, 0.1], 1),
        ([50, 0], 1),
        ([1000, 999.5, -1000], 0.7),
        ([0.9999999999, 0, -0.3], 1),
        ([1.7e308, -1.7e308], 1e308),
        ([3, 1.0000001, 1], 1),
    ],
)
def test_values_and_diagonal(run, name, logits, temperature):
    outcome = run("eval", name, "--x", listed(logits), "--set", f"temperature={temperature}", "-d")
    for i, (value, slope) in enumerate(zip(outcome.column(name), outcome.column(f"d_{name}"))):
        assert reference.is_right(value, truth(name, logits, temperature)[i])
        step = mp.mpf(temperature) / 2**100
        up, down = (
            truth(name, [*logits[:i], logits[i] + d, *logits[i + 1 :]], temperature)[i] for d in (step, -step)
        )
        assert slope == pytest.approx(float((up - down) / (2 * step)), rel=1e-12, abs=1e-60)


@pytest.mark.parametrize("name", NAMES)
def test_exact(run, name):
    logits = np.random.default_rng(0).normal(0, 0.4, 8)
    assert run("eval", name, "--x", listed(logits), "--exact").column(name) == list(
        map(float, truth(name, logits, 1))
    )


@pytest.mark.parametrize(
    ("name", "logits", "temperature", "values"),
    [
        ("softmax", "0,-inf,0", 1, [0.5, 0, 0.5]),
        ("softmax", "inf,5,inf", 1, [0.5, 0, 0.5]),
        ("softmax", "3,1,3", 0, [0.5, 0, 0.5]),
        ("softmin", "inf,1", 1, [0, 1]),
        ("log_softmax", "1,-inf", 1, [0, -math.inf]),
        ("sparsemax", "inf,-inf,inf", 1, [0.5, 0, 0.5]),
        ("entmax15", "1,2", 0, [0, 1]),
        ("hardmax", "1,3,3", 1, [0, 1, 0]),
    ],
)
def test_masks_and_limits(run, name, logits, temperature, values):
    assert (
        run("eval", name, "--x", logits, "--set", f"temperature={temperature}", "-d").column(name) == values
    )


@pytest.mark.parametrize("name", NAMES)
def test_one_logit_alone_exactly(run, name):
    outcome = run("eval", name, "--x", 3, "--exact", "-d")
    assert (outcome.column(name), outcome.column(f"d_{name}")) == ([name != "log_softmax"], [0])


def test_a_fully_masked_row_is_nan_with_a_message(run):
    outcome = run("eval", "softmax", write("m.yaml", "data: [{x: [[-.inf, -.inf], [0, 0]]}]"))
    assert [row["softmax"] for row in outcome.rows] == ["nan", "nan", "0.5", "0.5"]
    assert "fully masked" in outcome.err


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_entropy_and_perplexity_are_averaged_over_rows(run, name):
    rows = [[50, 0], [60, 0]]
    nats = [-sum(p * mp.log(p) for p in truth("softmax", row, 1)) for row in rows]
    outcome = run("eval", name, write("m.yaml", f"data: [{{x: {rows}}}]"), "--summary")
    assert outcome.column("entropy") == [pytest.approx(float(sum(nats) / 2), rel=1e-12, abs=0)]
    assert run("eval", name, "--x", "1,1,1,-inf", "--summary").column("perplexity") == [pytest.approx(3)]


def test_perplexity_is_exp_of_the_mean_entropy():
    logits = np.array([[0, 0, 0, 0], [0, -np.inf, -np.inf, -np.inf]])
    assert actcli.summarise("softmax", logits).perplexity[0] == pytest.approx(2)
    by_unit = actcli.summarise("softmax", logits, per="unit")
    assert "entropy" not in by_unit.to_dict() and "perplexity 2" in by_unit.notes[0]


@pytest.mark.parametrize(
    ("name", "dtype", "logits", "values"),
    [
        ("log_softmax", "float16", [1, -2048], [0, -2050]),  # just beyond the midpoint -2049
        ("log_softmax", "float16", [16, -32768], [0, -32800]),
        ("log_softmax", "float64", [1, -(2**53)], [0, -(2**53) - 2]),
        ("log_softmax(x/3)", "float16", [3, -6144], [0, -2050]),
        ("sparsemax", "float8_e5m2", [0.3125, 0, -0.125], [0.625, 0.25, 0.15625]),
        ("sparsemax(x/3)", "float8_e5m2", [0.375, 0], [0.5, 0.4375]),  # 0.5625 is a true tie
    ],
)
def test_rounding_at_a_midpoint(name, dtype, logits, values):
    assert actcli.function(name)(logits, dtype=dtype, exact=True).tolist() == values


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("text", "inner", "logits"),
    [
        ("30*tanh(x/30)", lambda x: 30 * mp.tanh(x / 30), [95, 90.5, -58, 1e3]),
        ("x/3", lambda x: x / 3, [3e4 + 1, 3e4, 3e4 - 0.5]),
        ("x/3 + 1e30", lambda x: x / 3, [1, 0, 2.9999999, -4]),
        ("erf(x) + 1e6", mp.erf, [0.1, 0.7, 0.7]),
    ],
)
def test_logits_that_are_a_formula(name, text, inner, logits):
    function, step = actcli.function(f"{name}({text})"), mp.mpf(2) ** -150
    here, moved = (
        truth(name, [inner(mp.mpf(logits[0]) + shift), *map(inner, map(mp.mpf, logits[1:]))], 1)
        for shift in (0, step)
    )
    assert all(map(reference.is_right, function(logits), here))
    assert function(logits, 1)[0] == pytest.approx(float((moved[0] - here[0]) / step), rel=1e-12, abs=1e-60)


def test_a_formula_keeps_masks_and_orders_what_floats_would_tie():
    assert actcli.function("softmax(x/2)")([1, -np.inf, 1]).tolist() == [0.5, 0, 0.5]
    assert actcli.function("softmax(tanh(x))")([-np.inf, -np.inf]).tolist() == [0.5, 0.5]
    assert actcli.function("hardmax(tanh(x))")([40, 60, 50]).tolist() == [0, 1, 0]
    assert actcli.function("softmax(tanh(x))", temperature=0)([40, 60, 50, 60]).tolist() == [0, 0.5, 0, 0.5]


def test_check_says_that_it_is_no_function_of_one_variable(run):
    assert run("check-monotonic", "softmax").is_refusal("no function of one variable")
    found = run(
        "check-monotonic", "softmax", "softmin", "sparsemax", "--x", "2,0,1,0.1", "--format", "json"
    ).json()
    assert [check["verdict"] for check in found] == ["increasing", "decreasing", "non-decreasing"]


@pytest.mark.parametrize("text", ["softmax(log(x))", "softmin(-log(x))"])
@pytest.mark.parametrize("exact", [False, True])
def test_the_logarithm_of_zero_is_a_mask(text, exact):
    found = actcli.function(text)([[0, 1, 3], [-1, 1, 3], [0, 0, 0]], exact=exact)
    assert found[0] == pytest.approx([0, 0.25, 0.75], rel=1e-12, abs=0) and np.isnan(found[1:]).all()


def test_a_summary_needs_every_logit():
    with pytest.raises(actcli.Error, match="missing in row 2"):
        actcli.summarise("softmax", np.ma.array([[1, 2], [3, 4]], mask=[[0, 0], [0, 1]]))


@pytest.mark.parametrize(
    ("code", "by_numpy"),
    [
        ("np.exp(x)/np.exp(x).sum(-1, keepdims=True)", lambda x, exp: exp(x) / exp(x).sum(-1, keepdims=True)),
        (
            "np.exp(x-x.max(-1, keepdims=True))/np.exp(x-x.max(-1, keepdims=True)).sum(-1, keepdims=True)",
            lambda x, exp: (weights := exp(x - x.max(-1, keepdims=True))) / weights.sum(-1, keepdims=True),
        ),
    ],
)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_a_softmax_that_is_written_out_is_rounded_as_written(code, by_numpy, dtype):
    x = np.array([[90, 2], [-200, -201], [1, 0.5], [0, -np.inf]], dtype)
    with np.errstate(all="ignore"):
        expected = by_numpy(x, lambda u: np.exp(u.astype(float)).astype(dtype))
    found = actcli.evaluate(code, x=x.astype(float), dtype=dtype)[code]
    np.testing.assert_array_equal(np.reshape(found, x.shape), expected)


def test_an_overflowing_softmax_passes_no_gate(run):
    arguments = "np.exp(x)/np.exp(x).sum()", "--x", "90,2,-2", "--dtype", "float32"
    outcome = run("compare", *arguments, "--against", "softmax", "--max-ulp", 1, "--format", "json")
    assert outcome.status != 0 and outcome.json()[0]["nonfinite"] == 1
    assert "a step overflows" in run("check-monotonic", *arguments).out
    assert run("compare", "softmax", *arguments[1:], "--against", "softmax", "--max-ulp", 1).status == 0
