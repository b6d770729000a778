"""The RMS error is over the range, and the figures of one record agree with each other."""

import math
from dataclasses import replace

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.proof.bounds import slopes
from tests import reference

STEP = 1 / math.sqrt(12)  # the RMS error of rounding to whole numbers
BUMP = math.sqrt(math.pi / 2)  # the integral of exp(-x**2) squared
SPIKE = "exp(-((x-1.2345)/1e-6)**2)"


@pytest.mark.parametrize(
    ("function", "against", "options", "expected"),
    [
        ("round(10*x)/10", "x", {"range": (-5, 5)}, STEP / 10),
        ("round(1e6*x)/1e6", "x", {"range": (-5, 5), "budget": 0.02}, STEP / 1e6),
        ("x+sin(20*pi*x)", "x", {}, math.sqrt(0.5)),
        (f"tanh(x)+{SPIKE}", "tanh", {"range": (-5, 5)}, math.sqrt(1e-6 * BUMP / 10)),
        ("where(x%1<1e-7,1,0)", "0", {"range": (-5, 5), "budget": 0.05}, math.sqrt(1e-7)),
        ("exp(-x**2)", "0", {"range": (-1e18, 1e18), "budget": 0.05}, math.sqrt(BUMP / 2e18)),
        ("tanh(x)+1e-30*x", "tanh", {"range": (-5, 5)}, 5e-30 / math.sqrt(3)),
        ("1e200*x", "0", {"range": (0, 1)}, 1e200 / math.sqrt(3)),
        ("x*x", "x", {"range": (0, 1), "derivative": 1}, 1 / math.sqrt(3)),
        ("2*log(x)", "log(x)", {"range": (-1, 1)}, math.sqrt(2)),  # a pole, and a half with no values
        ("2/x", "1/x", {"range": (0, 1)}, math.inf),
        ("2/(x-0.3)", "1/(x-0.3)", {"range": (0, 1)}, math.inf),
        ("log(x)", "log(abs(x))", {}, math.inf),
        ("round(10*x)/10", "x", {"range": (-5, 5), "dtype": "float64"}, STEP / 10),
        ("round(10*x)/10", "x", {"range": (1, 1.5), "dtype": "float32"}, STEP / 10),
        ("x/3", "x/3", {"range": (2, 2.1), "dtype": "float32"}, 2**-24 * math.sqrt(2 / 27)),
    ],
)
def test_the_rms_is_over_the_range(function, against, options, expected):
    found = actcli.compare(function, against=against, **options)
    assert found.rms_error == pytest.approx(expected, rel=5e-4, abs=0)
    assert found.rms_error <= found.max_abs_error


def test_the_rms_of_a_smooth_error():
    with mp.workdps(15):
        square = mp.quad(lambda x: (reference.CATALOGUE["gelu_tanh"](x) - reference.gelu(x)) ** 2, [0, 2, 5])
    found = actcli.compare("gelu_tanh", against="gelu", range=(0, 5))
    assert found.rms_error == pytest.approx(float(mp.sqrt(square / 5)), rel=1e-5)


def test_each_value_of_a_format_counts_for_the_inputs_that_round_to_it():
    found = actcli.compare(lambda x: x + (x == 3), against="x", dtype="float16", range=(0, 4))
    assert found.rms_error == pytest.approx(math.sqrt(2**-9 / 4))


def test_one_wrong_float32_shows_in_the_rms():
    found = actcli.compare(lambda x: x + (x == 1.125), against="x", dtype="float32", range=(1, 1.25))
    assert found.rms_error == pytest.approx(math.sqrt(2**-23 / 0.25), rel=5e-4)


def test_a_constant_errors_rms_is_not_above_its_maximum():
    found = actcli.compare("x+2/3", against="x")
    assert (found.rms_error, found.max_abs_error) == (2 / 3, 2 / 3) and "max_abs_error" not in found.unproved


@pytest.mark.parametrize(("bound", "name"), [("absolute", "max_abs_error"), ("relative", "max_rel_error")])
def test_a_maximum_that_a_sample_exceeds_is_not_proved(monkeypatch, bound, name):
    def too_low(*arguments, real=slopes.slope_distance):
        found = real(*arguments)
        return found._replace(**{bound: replace(getattr(found, bound), value=1e-3)})

    monkeypatch.setattr(slopes, "slope_distance", too_low)
    found = actcli.compare("1+sin(x)", against="1", range=(0, 3))
    assert found.unproved == (name,) and getattr(found, name) == pytest.approx(1)


@pytest.mark.parametrize(
    ("function", "against", "options", "expected"),
    [
        ("relu", "gelu", {"dtype": "float16", "range": (-100, -40)}, 1),
        ("relu", "gelu", {"dtype": "float32", "range": (-100, -40)}, 1),
        ("relu", "gelu", {"dtype": "bfloat16", "range": (-1e30, -1e20)}, 1),
        ("relu", "gelu", {"dtype": "float64", "range": (-100, -40)}, 1),
        ("relu", "gelu", {"x": [-50]}, 1),
        ("gelu", "relu", {"x": [-50]}, math.inf),
        ("1.5*gelu(x)", "gelu", {"x": [-50, -38]}, 0.5),
        ({"x": [-50.0], "y": [0.0]}, "gelu", {}, 1),
        ({"x": [-744.0], "y": [2 * 5e-324]}, "exp", {}, float(2 * mp.mpf(2) ** -1074 / mp.exp(-744) - 1)),
        ("gelu", "gelu", {"x": [-50]}, 0),
        ("relu", "relu6", {"x": [-50]}, 0),
        ("relu", "relu6", {"dtype": "float16", "range": (-100, -40)}, 0),
    ],
)
def test_a_reference_that_underflows_is_not_zero(function, against, options, expected):
    with np.errstate(all="raise", under="ignore"):
        assert actcli.compare(function, against=against, **options).max_rel_error == pytest.approx(expected)


@pytest.mark.parametrize("steps", [0, 3])
def test_ulps_below_float64s_normal_range(steps):
    found = actcli.compare({"x": [-744.0], "y": [steps * 5e-324]}, against="exp", dtype="float64")
    assert found.max_ulp == pytest.approx(float(abs(steps - mp.exp(-744) * 2**1074)))


def test_a_sample_outside_one_domain_ends_a_proof_that_ran_out():
    found = actcli.compare("log(x)", against="log(abs(x))", budget=0)
    assert (found.max_abs_error, found.rms_error, found.nonfinite) == (math.inf,) * 3 and found.at < 0


def test_the_rms_is_unknown_where_the_values_cannot_be_settled():
    found = actcli.compare("sin(exp(x))", against="0", range=(0, 2e4), budget=0.1)
    assert math.isnan(found.rms_error) and found.nonfinite == 0
