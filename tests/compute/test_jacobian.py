"""eval --jacobian, against mpmath's derivatives of each definition."""

import mpmath
import numpy as np
import pytest

import actcli
from tests.conftest import listed


def softmax(z):
    weights = list(map(mpmath.exp, z))
    return [weight / sum(weights) for weight in weights]


def sparse(z, power):
    """The threshold is found by bisection, to far more digits than the difference needs."""
    lo, hi = max(z) / power - 1, max(z) / power
    for _ in range(400):
        middle = (lo + hi) / 2
        lo, hi = (middle, hi) if sum(max(v / power - middle, 0) ** power for v in z) > 1 else (lo, middle)
    return [max(v / power - lo, 0) ** power for v in z]


DEFINITIONS = {
    "softmax": softmax,
    "softmin": lambda x: softmax([-v for v in x]),
    "log_softmax": lambda x: list(map(mpmath.log, softmax(x))),
    "softmax(x**3, temperature=0.5)": lambda x: softmax([2 * v**3 for v in x]),
    "sparsemax": lambda x: sparse(x, 1),
    "entmax15": lambda x: sparse(x, 2),
}


def jacobian(definition, x):
    step, x = mpmath.mpf(2) ** -150, list(map(mpmath.mpf, x))
    moved = [definition([v + step * (i == j) for i, v in enumerate(x)]) for j in range(len(x))]
    return [float((column[i] - y) / step) for i, y in enumerate(definition(x)) for column in moved]


@pytest.mark.parametrize("x", [[2, 1.5, 0.1], [3, -4, 0.7, 2.9], [6, -1, 0.5]])
@pytest.mark.parametrize("name", DEFINITIONS)
def test_every_entry_has_12_digits(run, name, x):
    outcome = run("eval", f"f={name}", "--jacobian", "--x", listed(x))
    assert outcome.column("f") == pytest.approx(jacobian(DEFINITIONS[name], x), rel=1e-12, abs=1e-300)
    pairs = [(int(row["output"]), int(row["input"])) for row in outcome.rows]
    assert pairs == list(np.ndindex(len(x), len(x))) and list(outcome.rows[0]) == ["output", "input", "f"]


def test_a_probability_that_underflows_still_counts():
    found = actcli.evaluate("softmax", jacobian=True, x=[0, -7.6e-58], set={"temperature": 1e-60})
    p = softmax([0, mpmath.mpf(-7.6e-58) / mpmath.mpf(1e-60)])
    assert found.softmax[1] == pytest.approx(float(-p[0] * p[1] / mpmath.mpf(1e-60)), rel=1e-12, abs=0)


@pytest.mark.parametrize("name", ["softmax", "sparsemax"])
@pytest.mark.parametrize("logit", ["relu(x) - relu(-x)", "x + sqrt(x + abs(x) - 2*relu(x))"])
def test_a_logit_has_its_true_slope(name, logit):
    """Both are x, but the chain rule gives 0 for one at 0, and NaN for the other."""
    found = actcli.evaluate(f"f={name}({logit})", jacobian=True, x=[0, -0.25])
    assert found.f == pytest.approx(jacobian(DEFINITIONS[name], [0, -0.25]), rel=1e-12)


def test_a_share_too_small_for_a_float_is_in_the_support():
    # tanh(700) is just below 1, so the second logit keeps a share of sparsemax.
    found = actcli.evaluate("f=sparsemax(tanh(x))", jacobian=True, x=[700, 0])
    assert found.f.tolist() == [0, -0.5, 0, 0.5]


def test_a_temperature_whose_inverse_overflows_leaves_zeros():
    found = actcli.evaluate("softmax", jacobian=True, x=[1, 0], set={"temperature": 1e-310})
    assert not found.softmax.any()


@pytest.mark.parametrize("name", ["softmax", "log_softmax", "sparsemax", "entmax15", "hardmax"])
def test_a_vector_with_no_value_has_no_slopes(name):
    assert np.isnan(actcli.evaluate(name, jacobian=True, x=[-np.inf, -np.inf])[name]).all()


def test_masked_logits_matrices_and_long_vectors():
    assert actcli.evaluate("softmax", jacobian=True, x=[0, 0, -np.inf]).softmax.tolist() == [
        *(0.25, -0.25, 0, -0.25, 0.25, 0, 0, 0, 0)
    ]
    found = actcli.evaluate("softmax", "hardmax", np.zeros((2, 400)), jacobian=True)
    assert found.row.tolist() == [0] * 160_000 + [1] * 160_000 and not found.hardmax.any()
    expected = np.tile((np.eye(400) / 400 - 1 / 160_000).ravel(), 2)
    assert np.allclose(found.softmax, expected, rtol=1e-12, atol=0)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["relu"], "-d"),
        (["glu"], "glu"),
        (["softmax", "--dtype", "float16"], "--dtype"),
        (["softmax", "--summary"], "--jacobian"),
    ],
)
def test_what_has_no_jacobian_here_is_refused(run, arguments, words):
    assert run("eval", *arguments, "--jacobian", "--x", "1,2").is_refusal(words)


@pytest.mark.parametrize("command", ["eval", "plot", "check-monotonic"])
def test_loose_numbers_are_not_taken_for_constants(run, command):
    assert run(command, "softmax", 2, -1, 0.1).is_refusal("--x 2,-1,0.1")
    assert run(command, "softmax", "2,1,0.1").is_refusal("--x 2,1,0.1")
