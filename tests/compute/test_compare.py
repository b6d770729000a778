import math
import threading

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli.compute.values import Precision, kernel
from actcli.formula.floats.formats import FORMATS
from tests import reference
from tests.conftest import DATA, write

INF = math.inf
FLOAT32, BFLOAT16 = FORMATS["float32"], FORMATS["bfloat16"]
SPELT_TANH = "(exp(2*x)-1)/(exp(2*x)+1)"


def compare(run, *arguments):
    return run("compare", *arguments, "--format", "json").json()


@pytest.mark.parametrize(("name", "near"), [("gelu_tanh", 2.7), ("quick_gelu", 2.27)])
def test_the_maximum_is_proved_on_the_whole_line(run, name, near):
    def error(x):
        return reference.CATALOGUE[name](x) - reference.gelu(x)

    peak = mp.findroot(lambda x: reference.slope(error, x, 1), near, tol=1e-30)
    (found,) = compare(run, name, "--against", "gelu", "--points", 7)
    assert found["max_abs_error"] == pytest.approx(float(abs(error(peak))), rel=1e-11)
    assert abs(found["at"]) == pytest.approx(float(peak), rel=1e-12)
    assert (found["basis"], found["from"], found["to"], found["unproved"]) == ("proof", "-inf", "inf", [])


def test_narrow_and_tiny_differences(run):
    bump, tiny = compare(
        run, "tanh(x)+exp(-((x-1.2345)/1e-6)**2)", "tanh(x)+1e-30*x", "--against", "tanh", "--range", -5, 5
    )
    assert (bump["max_abs_error"], bump["at"], tiny["max_abs_error"]) == pytest.approx(
        (1, 1.2345, 5e-30), rel=1e-9, abs=0
    )


def test_errors_at_given_inputs_with_a_derivative(run):
    (found,) = compare(run, "x**2", "--against", "identity", "--x", "0,2,1", "-d")
    assert found == {
        "function": "x**2",
        "against": "identity",
        "max_abs_error": 3,
        "at": 2,
        "max_rel_error": 3,
        "rms_error": pytest.approx((11 / 3) ** 0.5),
        "from": 0,
        "to": 2,
        "basis": "samples",
        "rel_at": 2,
        "unproved": [],
        "nonfinite": 0,
        "gaps": 0,
    }


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_a_kernels_error_in_ulps(run, dtype):
    x = np.linspace(0.6, 3, 50).astype(dtype)
    exact = [mp.tanh(float(value)) for value in x]
    y = np.array(exact, float).astype(dtype)
    y[7] += 3 * np.spacing(y[7])
    np.savez("kernel.npz", x=x, y=y)
    (found,) = compare(run, "kernel.npz", "--against", "tanh", "--dtype", dtype)
    assert found["max_ulp"] == pytest.approx(
        float(abs(float(y[7]) - exact[7]) / float(np.spacing(y[7]))), rel=1e-3
    )
    assert found["at"] == x[7]


def test_a_kernels_nan_is_an_error_and_a_gap_is_not(run):
    np.savez("kernel.npz", x=[0, 1], y=[0, np.nan])
    assert compare(run, "kernel.npz", "--against", "relu")[0]["max_abs_error"] == "inf"
    assert compare(run, DATA / "inputs/gap.yaml", "--against", "relu")[0]["max_abs_error"] == 0


def test_tolerance(run):
    statuses = [
        run("compare", "gelu_tanh", "--against", "gelu", "--tolerance", limit).status
        for limit in (4.7e-4, 4.8e-4)
    ]
    assert statuses == [1, 0]


def test_any_error_against_zero_is_infinite_relatively(run):
    assert compare(run, "x", "--against", "relu", "--range", -5, -1)[0]["max_rel_error"] == "inf"


def test_a_range_cuts_a_trace_and_a_files_derivative_is_not_applied(run):
    path = write("a.yaml", "data: [{x: [-1, 0, 2], y: [9, 0, 2.5]}]\nderivative: 1")
    (found,) = compare(run, path, "--against", "relu", "--range", 0, 3)
    assert (found["max_abs_error"], found["at"]) == (0.5, 2)


def test_y_is_taken_as_it_is_unless_it_is_a_formats_short_decimal(run):
    path = write("a.csv", "x,short,off\n0.1,0.1,0.0999\n1,1,1.0001\n")
    short, off = compare(run, path, "--against", "identity", "--dtype", "float16", "--range", 0.5, 2)
    assert off["max_abs_error"] == pytest.approx(1e-4)
    assert (
        compare(run, path, "--against", "identity", "--dtype", "float16")[0]["max_ulp"]
        == short["max_ulp"]
        == 0
    )


@pytest.mark.parametrize(
    ("function", "against", "options", "absolute", "at", "relative", "rel_at"),
    [
        ("log1p(x)", "log(1+x)", {}, 0, 0, 0, 0),
        ("x*tanh(log(1+exp(x)))", "mish", {}, 0, 0, 0, 0),
        ("asinh(x)", "log(x+sqrt(x*x+1))", {}, 0, 0, 0, 0),
        ("elu(alpha=1.25)", "elu", {}, 0.25, -INF, 0.25, -1),
        ("1.5*x", "sin", {"range": (-1, 1)}, 1.5 - math.sin(1), 1, 1.5 / math.sin(1) - 1, 1),
        ("tanh(2*x)", "tanh", {"range": (0, 0.5)}, math.tanh(1) - math.tanh(0.5), 0.5, 1, 0),
        ("1/x+1", "1/x", {"range": (0, 2)}, 1, 1, 2, 2),
        ("2/x", "1/x", {"range": (0, INF)}, INF, 0, 1, 1),
        ("softplus", "relu", {}, math.log(2), 0, INF, 0),
        ("softplus", "relu", {"derivative": 1}, 0.5, 0, INF, 0),
        ("log(2*x)", "log(x)", {"derivative": 1, "range": (-1, 2)}, 0, 1, 0, 1),
    ],
)
def test_proved_maxima(function, against, options, absolute, at, relative, rel_at):
    found = actcli.compare(function, against=against, **options)
    assert (found.max_abs_error, found.max_rel_error) == pytest.approx((absolute, relative), rel=1e-12, abs=0)
    assert (found.at, found.rel_at, found.unproved, found.nonfinite) == (at, rel_at, (), 0)


def test_a_wide_range_hides_nothing():
    found = actcli.compare("quick_gelu", against="gelu", range=(-1e18, 1e18), budget=1)
    assert found.max_abs_error == pytest.approx(0.0203348722092, rel=1e-11)
    assert (getattr(found, "from"), found.from_, found.to) == (-1e18, -1e18, 1e18)


@pytest.mark.parametrize(
    ("function", "against", "order", "count", "at"),
    [("x/x", "1", 0, 1, 0), ("2*log(x)", "log(x*x)", 0, INF, -1), ("log(x)", "log(abs(x))", 1, INF, -1)],
)
def test_domains_that_differ(function, against, order, count, at):
    found = actcli.compare(function, against=against, derivative=order)
    assert (found.max_abs_error, found.nonfinite, found.at) == (INF, count, at)


def test_a_gate_does_not_pass_on_what_is_unproved(run):
    arguments = "compare", "sin(x)", "--against", "sin(sqrt(2)*x)", "--budget", 0.05, "--format", "json"
    within, beyond = (run(*arguments, "--tolerance", limit) for limit in (3, 1))
    assert (within.status, beyond.status) == (3, 1)
    assert "max_abs_error" in within.json()[0]["unproved"] and "--budget" in within.err


def test_float64_is_only_sampled(run):
    outcome = run("compare", "x/2", "--against", "x/2", "--dtype", "float64", "--range", 1, 2, "--max-ulp", 1)
    assert outcome.status == 3 and "samples" in outcome.out


def test_max_ulp_needs_a_format(run):
    assert run("compare", "gelu", "--against", "gelu", "--max-ulp", 1).is_refusal("--max-ulp", "--dtype")


def test_nans_beyond_5_fail_the_gate_and_hide_nothing(run):
    outcome = run(
        "compare",
        SPELT_TANH,
        "--against",
        "tanh",
        "--dtype",
        "float16",
        "--tolerance",
        0.01,
        "--format",
        "json",
    )
    (found,) = outcome.json()
    x = np.arange(0x7C00, dtype=np.uint16).view(np.float16)
    assert (outcome.status, found["at"], found["nonfinite"]) == (1, 5.546875, np.count_nonzero(x >= 5.546875))
    assert (found["basis"], found["from"], found["to"]) == ("exhaustive", -65504, 65504)
    assert found["finite_max_ulp"] == pytest.approx(2048, rel=1e-6) and "2048 ULP" in outcome.err


@pytest.mark.parametrize("name", ["exp", "log(x)", "1/x"])
@pytest.mark.parametrize("dtype", ["float8_e5m2", "float8_e4m3fn"])
def test_a_right_overflow_and_a_shared_hole_are_no_errors(name, dtype):
    assert actcli.compare(name, against=name, dtype=dtype).require(max_ulp=0.5).nonfinite == 0


def test_the_ulp_under_a_power_of_two_is_the_smaller():
    dump = {"x": np.float32([30]), "y": np.float32([1 - 2**-24])}
    assert actcli.compare(dump, against="tanh", dtype="float32").max_ulp == pytest.approx(1)


def test_a_dumps_x_is_used_as_stored():
    x = np.linspace(0.1, 3, 300, dtype=np.float32)
    y = BFLOAT16.round(np.exp(x.astype(float)))
    assert 0.49 < actcli.compare({"x": x, "y": y}, against="exp", dtype="bfloat16").max_ulp <= 0.5
    tenths = np.arange(1, 99) / 10
    dump = {"x": tenths, "y": np.exp(tenths).astype(np.float16)}
    assert actcli.compare(dump, against="exp", dtype="float16").max_ulp <= 0.5


@pytest.mark.parametrize("printed", [str, "{:.9g}".format])
def test_printed_float32_values_are_read_back(printed):
    x = np.linspace(20, 30, 40, dtype=np.float32)
    rows = (f"{printed(a)},{printed(b)}" for a, b in zip(x, np.exp(x.astype(float)).astype(np.float32)))
    path = write("dump.csv", "\n".join(["x,y", *rows]))
    assert actcli.compare(path, against="exp", dtype="float32").max_ulp <= 0.5


def test_a_gap_is_not_covered(run):
    path = write("hole.csv", "x,y\n-1.0,-0.26894143\n0.0,0.0\n100.0,\n")
    arguments = "compare", path, "--against", "silu", "--format", "json"
    gated = run(*arguments, "--tolerance", 1e-6)
    assert (gated.status, gated.json()[0]["gaps"], run(*arguments).status) == (3, 1, 0)


def test_bit_patterns(run):
    options = "--x-column", "arg", "--trace", "result", "--bits", "float32", "--dtype", "float32"
    (found,) = compare(run, DATA / "inputs/bit-patterns.csv", *options, "--against", "tanh")
    assert found["max_ulp"] < 0.5


def test_wider_steps_leave_only_the_last_rounding():
    options = {"against": "silu", "dtype": "float16", "range": (-8, 8)}
    assert actcli.compare("x/(1+exp(-x))", inner_dtype="float32", **options).max_ulp < 0.501
    assert actcli.compare("x/(1+exp(-x))", **options).max_ulp > 1


def test_a_kernel_gets_every_value_on_the_callers_thread():
    calls = []

    def off_at_3(x):
        calls.append((threading.current_thread(), x.dtype, len(x)))
        return np.maximum(x, 0) + (x == 3) / 32

    found = actcli.compare(off_at_3, against="relu", dtype="bfloat16")
    assert calls == [(threading.current_thread(), np.float32, count) for count in (2, 2**16 - 2**8 - 1)]
    assert found.require(max_ulp=2, tolerance=1 / 32).ulp_at == 3
    with pytest.raises(AssertionError, match=r"off by 2 ULP at x = 3(.|\n)*every bfloat16 value"):
        found.require(max_ulp=1)


@pytest.mark.parametrize(
    ("function", "against", "true", "centre"),
    [
        (SPELT_TANH, "tanh", np.tanh, 2.0**-25),
        (SPELT_TANH, "tanh", np.tanh, 44.3),
        ("x*(27+x*x)/(27+9*x*x)", "tanh", np.tanh, -2),
        ("x-tanh(x)", "tanhshrink", lambda x: x - np.tanh(x), 2.0**24),
        ("x", "x+log(x)", lambda x: x + np.log(x), 2.0**30),
        ("1+x", "exp", np.exp, 2.0**-10),
    ],
)
def test_a_sweep_finds_what_a_plain_loop_does(function, against, true, centre):
    rank = FLOAT32.rank(float(np.float32(centre)))
    x = FLOAT32.block(rank - 100_000, rank + 100_000)
    y = kernel(actcli.function(function).definition, Precision(FLOAT32))(x)
    exact = true(x.astype(np.longdouble))[np.isfinite(y)]
    errors = abs(y[np.isfinite(y)] - exact)
    ulps = errors / np.ldexp(1.0, np.frexp(exact)[1] - 24)
    found = actcli.compare(function, against=against, dtype="float32", range=(float(x[0]), float(x[-1])))
    assert found.nonfinite == np.count_nonzero(~np.isfinite(y))
    assert (found.finite_max_abs_error or found.max_abs_error) == pytest.approx(float(errors.max()), rel=1e-8)
    assert (found.finite_max_ulp or found.max_ulp) == pytest.approx(float(ulps.max()), rel=1e-8)


def test_one_wrong_output_among_millions_that_are_exact_is_found():
    def nearly(x):
        return np.where(x == np.float32(1.2345e30), np.nextafter(x, INF), x)

    found = actcli.compare(nearly, against="gelu", dtype="float32", range=(1.2e30, 1.3e30))
    assert (found.max_ulp, found.ulp_at) == (1, np.float32(1.2345e30))


def test_a_reference_beyond_float64_is_matched_only_by_infinity():
    options = {"against": "exp", "dtype": "float32", "range": (2**20, 2**20 + 2**15)}
    assert actcli.compare("x", **options).nonfinite == 2**18 + 1
    assert actcli.compare("exp", **options).max_ulp == 0


def test_the_figure_shows_ulps_over_the_whole_format():
    found = actcli.compare(SPELT_TANH, against="tanh", dtype="float16", figure=True)
    (panel,) = found.drawing.panels
    assert np.nanmax(panel.series[0].y) == pytest.approx(found.finite_max_ulp)
    assert panel.series[0].x[0] < -6e4 and panel.shade.ranges == [(5.546875, 65504)]


def test_a_rounding_that_is_wrong_by_a_hair_fails_the_gate():
    dump = {"x": np.float32([1, 2]), "y": np.float32([1, 2])}
    found = actcli.compare(dump, against="x*(1+2**-24)+(x-1.5)*1e-19", dtype="float32")
    assert found.ulp_at == 2 and found.shortfalls(max_ulp=0.5)[0].is_failure


def test_a_kernel_is_tried_at_minus_zero():
    def by_sign_bit(x):
        return np.where(np.signbit(x) & (x == 0), np.nan, x)

    assert actcli.compare(by_sign_bit, against="x", dtype="float16").nonfinite == 1
    assert actcli.compare(lambda x: np.where(x == 0, np.nan, x), against="x", dtype="float16").nonfinite == 1


@pytest.mark.parametrize(
    ("function", "against", "options", "expected"),
    [
        ("relu(x)-relu(-x)", "x", {"x": [0]}, 0),
        ("x", "relu(x)-relu(-x)", {"dtype": "float16"}, 0),
        ("sqrt(max(x,0))", "0", {"x": [0]}, INF),
        (np.zeros_like, "1e-300*sqrt(max(x,0))", {"dtype": "float32", "range": (-1e-39, 1e-39)}, INF),
        ("x", "relu(x-3)-relu(3-x)", {"dtype": "float32", "range": (2.9, 3.1)}, 0),
        (lambda x: 1.0 * (x != 3), "relu(x-3)-relu(3-x)", {"dtype": "float32", "range": (2.9, 3.1)}, 1),
    ],
)
def test_slopes_at_breakpoints_are_those_that_eval_gives(function, against, options, expected):
    assert actcli.compare(function, against=against, derivative=1, **options).max_abs_error == expected
