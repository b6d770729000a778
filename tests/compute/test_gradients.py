"""check-gradient. Expected slopes come from mpmath or a derivation."""

import math
import shutil
from pathlib import Path

import mpmath
import numpy as np
import pytest

import actcli
from tests.conftest import DATA, write

LEARNED = DATA / "inputs" / "learned.py"
GELU_TANH = "0.5*(1+tanh({0}*(x+0.044715*x**3)))+0.5*x*sech({0}*(x+0.044715*x**3))**2*{0}*(1+0.134145*x**2)"


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def checked(run, *arguments):
    outcome = run("check-gradient", *arguments, "--format", "json")
    (record,) = outcome.json()
    assert outcome.status == {"correct": 0, "wrong": 1, "unknown": 3}[record["verdict"]]
    return record


@pytest.mark.parametrize(
    ("function", "gradient"),
    [
        ("silu", "sigmoid(x)*(1+x*(1-sigmoid(x)))"),
        ("silu", "y+sigmoid(x)*(1-y)"),
        ("sigmoid", "y*(1-y)"),
        ("tanh", "float slope(float y) { return 1.f - y*y; }"),
        ("tanh", "def slope(y):\n    return 1 - y**2"),
        ("softplus", "-expm1(-y)"),
        ("F.softplus", "sigmoid(x)"),
        ("elu", "where(x > 0, 1, y + alpha)"),
        ("gelu", "0.5*(1+erf(0.7071068*x))+0.3989423*x*exp(-x*x/2)"),
        ("gelu_tanh", GELU_TANH.format(0.7978846)),
        ("100*gelu(x)", "50*(1+erf(0.7071068*x))+39.89423*x*exp(-x*x/2)"),
        ("exp(x)/3", "0.3333333*exp(x)"),
        ("relu", "x > 0"),
        ("relu", "x >= 0"),
        ("relu", "heaviside(x, 0.3)"),
        ("abs(x)", "sign(x)"),
        ("sqrt(x)", "0.5/y"),
        ("snake", "1+sin(2*x)"),
        ("x**3/3-x", "0.9999999*x*x-1"),
        ("x*x*sigmoid(x)/3", "0.3333333*x*sigmoid(x)*(2+x*sigmoid(-x))"),
        ("sigmoid(1000*x/3)", "333.3333*sigmoid(333.3333*x)*sigmoid(-333.3333*x)"),
    ],
)
def test_right_gradients_are_proved(run, function, gradient):
    record = checked(run, function, "--gradient", gradient)
    assert (record["verdict"], record["basis"], record["nonfinite"]) == ("correct", "proof", 0)


@pytest.mark.parametrize(
    ("function", "gradient", "error", "at"),
    [
        ("sigmoid", "sigmoid(y)*(1-sigmoid(y))", 0.25, "-inf"),
        ("relu", "where(x == 0, 3, x > 0)", 2, 0),
        ("relu", "where(x > 0, 1, 0.00001)", 1e-5, None),
        ("1e-9*tanh(x)", "2e-9*sech(x)**2", 1e-9, 0),
        ("relu6", "x > 0", 1, None),
        ("log(x)", "1/x+0.0001", 1e-4, None),  # a steep part excuses no error elsewhere
        ("exp(5*x)", "5*y+0.01", 0.01, None),
        ("x", "where(abs(x-1e6) < 1e-3, 0, 1)", 1, None),
        ("relu(x)+log1p(exp(-abs(x)))", "where(x == 0, 0, sigmoid(x))", 0.5, 0),
        ("abs(x)", "x/abs(x)", math.inf, 0),
    ],
)
def test_wrong_gradients_are_shown(run, function, gradient, error, at):
    record = checked(run, function, "--gradient", gradient)
    assert record["verdict"] == "wrong" and float(record["max_abs_error"]) == pytest.approx(error, rel=1e-9)
    assert at is None or float(record["at"]) == float(at)


def test_the_tanh_forms_slope_is_not_that_of_gelu(run):
    record = checked(run, "gelu", "--gradient", GELU_TANH.format("sqrt(2/pi)"))
    x = mpmath.mpf(record["at"])
    given = mpmath.diff(
        lambda v: v / 2 * (1 + mpmath.tanh(mpmath.sqrt(2 / mpmath.pi) * (v + 0.044715 * v**3))), x
    )
    true = mpmath.ncdf(x) + x * mpmath.npdf(x)
    assert record["verdict"] == "wrong" and 8e-4 < record["max_abs_error"] < 9e-4
    assert [record["given"], record["true"]] == pytest.approx([float(given), float(true)], rel=1e-11)
    assert (
        checked(run, "gelu", "--gradient", GELU_TANH.format(0.7978846), "--tolerance", 1e-3)["verdict"]
        == "correct"
    )


def test_a_rounded_frequency_is_not_called_wrong(run):
    asked = ("x+sin(pi*x)**2/pi", "--gradient", "1+sin(6.283185*x)")
    assert checked(run, *asked, "--budget", 0.1)["verdict"] == "unknown"
    assert checked(run, *asked, "--range", -5, 5)["verdict"] == "correct"


def test_the_slope_is_exact_where_it_turns(run):
    record = checked(run, "tanhshrink", "--gradient", "sech(x)**2", "--range", -1, 1)
    assert (record["at"], record["given"], record["true"]) == (0, 1, 0)


def test_a_range_limits_the_claim(run):
    assert checked(run, "relu6", "--gradient", "x > 0", "--range", -5, 5)["verdict"] == "correct"


@pytest.mark.parametrize("how", [(), ("--run",)])
@pytest.mark.parametrize(("at_kink", "nearest"), [(3, 1), (-2, 0)])
def test_at_a_kink_the_error_is_from_the_nearer_slope(run, how, at_kink, nearest):
    record = checked(run, "np.maximum(x, 0)", "--gradient", f"np.where(x == 0, {at_kink}, x > 0)", *how)
    assert (record["verdict"], record["at"], record["given"]) == ("wrong", 0, at_kink)
    assert (record["true"], record["max_abs_error"]) == (nearest, 2)


def test_the_gradient_by_a_parameter(run):
    swish = ("x*sigmoid(a*x)", "--wrt", "a", "--gradient")
    assert checked(run, *swish, "x*y*sigmoid(-a*x)", "--set", "a=1.5")["verdict"] == "correct"
    assert checked(run, *swish, "y*sigmoid(-a*x)", "--set", "a=1.5")["verdict"] == "wrong"
    assert checked(run, "elu", "--wrt", "alpha", "--gradient", "min(expm1(x), 0)")["verdict"] == "correct"
    for at_kink, verdict in ((0.5, "correct"), (7, "wrong")):
        asked = ("max(x, a)", "--wrt", "a", "--set", "a=1", "--gradient", f"where(x == a, {at_kink}, x < a)")
        assert checked(run, *asked)["verdict"] == verdict
    assert run("check-gradient", *swish, "a*x*y*sigmoid(-a*x)").status == 1  # which a = 1 would hide


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gelu"], "--gradient"),
        (["gelu", "--gradient", "y", "--wrt", "beta"], "no parameter 'beta'"),
        (["gelu", "--gradient", "y", "--set", "beta=2"], "no function uses"),
        (["softmax", "--gradient", "y*(1-y)"], "whole vector"),
        (["--gradient", "y"], "no function"),
    ],
)
def test_bad_questions_are_refused(run, arguments, words):
    assert run("check-gradient", *arguments).is_refusal(words)


@pytest.mark.parametrize(
    ("code", "at"),
    [
        ("torch.where(x > 0, torch.sqrt(x), x)", 0),
        ("torch.where(x == 0, 1.0, torch.sin(x)/x)", 0),
        ("torch.where(x > 0, x, torch.expm1(x))", 128 * math.log(2)),
        ("jnp.where(x > 1, jnp.log(x), x - 1)", 0),
    ],
)
def test_an_unselected_branch_that_gives_nan_is_found(run, code, at):
    record = checked(run, code)
    assert (record["verdict"], record["given"]) == ("wrong", "nan") and record["nonfinite"]
    assert record["at"] == pytest.approx(at, rel=1e-6)


@pytest.mark.parametrize(
    "code",
    [
        "torch.where(x > 0, x, torch.expm1(torch.clamp(x, max=0)))",
        "torch.where(x > 1, torch.sqrt(torch.where(x > 1, x, 1.0)), x)",
        "x * torch.sigmoid(x)",
    ],
)
def test_guarded_branches_pass(run, code):
    assert checked(run, code)["verdict"] == "correct"


@pytest.mark.parametrize("name", ["WrongSilu", "straight_through"])
def test_nothing_passes_on_a_backward_that_was_not_seen(run, name):
    assert checked(run, f"{LEARNED}:{name}")["verdict"] == "unknown"
    reference = {"WrongSilu": "silu", "straight_through": "round(x)"}[name]
    asked = ("compare", f"{LEARNED}:{name}", "--against", reference, "--range", -2, 2, "--tolerance", 1e-9)
    assert (run(*asked).status, run(*asked, "-d").status) == (0, 3)


def test_compare_points_here_for_a_formula_that_is_the_slope(run):
    asked = ("--against", "silu", "-d", "--tolerance", 1e-9)
    outcome = run("compare", "sigmoid(x)*(1+x*(1-sigmoid(x)))", *asked)
    assert outcome.status == 1 and "check-gradient" in outcome.err
    assert "check-gradient" not in run("compare", "gelu", *asked).err


def test_every_activation_of_torch_is_correct(torch):
    needs = {"Threshold": (0.1, 20)}
    not_elementwise = ("GLU", "MultiheadAttention", "Softmax", "Softmax2d", "Softmin", "LogSoftmax")
    for name in sorted(set(torch.nn.modules.activation.__all__) - set(not_elementwise)):
        actcli.check_gradient(getattr(torch.nn, name)(*needs.get(name, ()))).require()
    actcli.check_gradient(torch.nn.SiLU(inplace=True), dtype="bfloat16").require()
    with pytest.raises(actcli.Error, match="not elementwise"):
        actcli.check_gradient(torch.nn.Softmax(-1))


@pytest.mark.parametrize(
    ("code", "dtype"),
    [
        (lambda x: x + (5 * x).sin() ** 2 / 5, "float32"),  # far out, the slope turns within 7 digits of x
        (lambda x: x * (x.float() / 8).sin().to(x.dtype), "float32"),  # float64 is no more precise
        (lambda x: 1e-6 * x.tanh(), "float16"),  # subnormal
        (lambda x: x.maximum(0.3 * x + 1), "float16"),  # rounding moves the kink
        (lambda x: x.clamp(max=-1e-6).expm1() + x.mul(0).i0() * x, "float32"),  # a very short piece
    ],
)
def test_rounding_does_not_make_autograd_wrong(torch, code, dtype):
    assert actcli.check_gradient(code, dtype=dtype).verdict != "wrong"


def test_cancellation_is_told_from_a_mistake(torch):
    found = actcli.check_gradient(lambda x: x.sin() / x, range=(1e-5, 1))
    assert found.verdict == "wrong" and "right in float64" in found.reason


def test_autograd_is_run(run, torch):
    record = checked(run, f"{LEARNED}:WrongSilu", "--run")
    s = 1 / (1 + mpmath.exp(-record["at"]))
    expected = [float(s * (1 + record["at"] * (1 + sign * s))) for sign in (1, -1)]
    assert record["verdict"] == "wrong" and [record["given"], record["true"]] == pytest.approx(expected)
    record = checked(run, f"{LEARNED}:overflowing_elu", "--run")
    assert (record["verdict"], record["given"]) == ("wrong", "nan")
    assert record["at"] == pytest.approx(128 * math.log(2), rel=1e-6)
    outcome = run("check-gradient", f"{LEARNED}:straight_through", "--run")
    assert outcome.status == 1 and "differs" in outcome.out and "straight-through" in outcome.out


@pytest.mark.parametrize(
    ("backward", "verdict"),
    [
        (lambda g, x: g * x.cos(), "correct"),
        (lambda g, x: g * x.cos() * 1.0001, "wrong"),
        (lambda g, x: x.cos(), "wrong"),
        (lambda g, x: g * x.clamp(max=900).cos(), "wrong"),
    ],
)
def test_a_forward_that_has_no_formula_is_measured(torch, backward, verdict):
    class Opaque(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return torch.from_numpy(np.imag(np.exp(1j * x.detach().numpy().astype(float))).copy()).to(x.dtype)

        @staticmethod
        def backward(ctx, g):
            return backward(g, *ctx.saved_tensors)

    assert actcli.check_gradient(Opaque.apply).verdict == actcli.check_gradient(Opaque).verdict == verdict


def test_a_live_modules_parameter_and_state(torch):
    layer, state = torch.nn.PReLU(), torch.get_rng_state()
    with torch.no_grad():
        actcli.check_gradient(layer, wrt="weight").require()
    assert "Not checked: the gradient by weight" in actcli.check_gradient(layer).reason
    assert layer.weight.grad is None and torch.equal(state, torch.get_rng_state())
    assert actcli.check_gradient(lambda x, a=2.0: x * (a * x).sigmoid(), wrt="a").verdict == "correct"
    assert actcli.check_gradient(lambda x, a=2.0: x * (a * x).detach().sigmoid(), wrt="a").verdict == "wrong"


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    ("name", "verdict"), [("of_x", "correct"), ("of_y", "correct"), ("of_both", "correct"), ("off", "wrong")]
)
def test_compiled_gradients_are_run(run, name, verdict):
    write(
        "k.c",
        """#include <math.h>
        float f(float x) { return tanhf(x); }
        float of_x(float x) { float t = tanhf(x); return 1 - t*t; }
        float of_y(float y) { return 1 - y*y; }
        float of_both(float y, float x) { return 1 - y*tanhf(x); }
        float off(float y) { return 1 - 0.999f*y*y; }""",
    )
    record = checked(run, "k.c:f", "--gradient", f"k.c:{name}", "--run")
    assert (record["verdict"], record["basis"]) == (verdict, "samples")


@pytest.mark.parametrize("how", [[], ["--run"]])
@pytest.mark.parametrize(
    ("gradient", "options", "verdict", "words"),
    [
        ("def back(g, x): return g/np.cosh(x)**2", [], "correct", ""),
        ("def back(output): return 1 - output**2", [], "correct", ""),
        ("def back(input, out, grad_output): return grad_output*(1 - out*np.tanh(input))", [], "correct", ""),
        ("def back(g, bias, y): return g*(1 - y*y) + bias", ["--set", "bias=0"], "correct", ""),
        ("float back(float dy, float y) { return dy*(1 - y*y); }", [], "correct", ""),
        (
            "float back(float d, float x) { return d*(1 - x*x); }",
            ["--argument", "d=upstream,x=output"],
            "correct",
            "",
        ),
        ("def back(a): return 1 - np.tanh(a)**2", [], "correct", ""),
        ("def back(a): return 1 - a*a", [], "unknown", "--argument a=output"),
        ("def back(x): return 1 - x*x", [], "wrong", "--argument x=output"),
        ("def back(g, y): return 1 - y*y", [], "wrong", "ignore the upstream"),
        ("def back(g, y): return g - y*y", [], "wrong", ""),
    ],
)
def test_arguments_are_told_apart(run, how, gradient, options, verdict, words):
    if how and "float" in gradient and not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    outcome = run("check-gradient", "tanh", "--gradient", gradient, "--range", -9, 9, *options, *how)
    assert f"the gradient is {verdict}" in outcome.out and words in outcome.out


@pytest.mark.parametrize("how", [[], ["--run"]])
def test_arguments_that_cannot_be_told_apart_are_refused(run, torch, how):
    asked = ("check-gradient", "silu", *how, "--gradient")
    assert run(*asked, "def back(p, q): return p*q").is_refusal("--argument p=input")
    assert run(*asked, "def back(x): return x", "--argument", "a=output").is_refusal("no argument 'a'")
    assert run(*asked, "x", "--argument", "x=slope").is_refusal("NAME=output")
    for name in ("WrongSilu", "WrongSilu.backward"):
        assert run(*asked, f"{LEARNED}:{name}").is_refusal("Name its class as the function")


def test_a_custom_function_takes_its_other_arguments(run, torch):
    write(
        "shifted.py",
        """import torch
class Shifted(torch.autograd.Function):
    @staticmethod
    def forward(ctx, input, bias):
        ctx.save_for_backward(input, bias)
        return torch.sin(input + bias)
    @staticmethod
    def backward(ctx, g):
        x, bias = ctx.saved_tensors
        return g * torch.cos(x), None
""",
    )
    assert run("check-gradient", "shifted.py:Shifted", "--run").is_refusal("--set bias=1")
    assert checked(run, "shifted.py:Shifted", "--run", "--set", "bias=0")["verdict"] == "correct"
    assert checked(run, "shifted.py:Shifted", "--run", "--set", "bias=1")["verdict"] == "wrong"


def test_the_figure_marks_the_worst_place(run):
    found = actcli.check_gradient("tanh", gradient="1-y", figure=True)
    (panel,) = found.drawing.panels
    assert [series.label for series in panel.series] == ["true slope", "gradient", "worst"]
    assert run("check-gradient", "tanh", "--gradient", "1-y", "-o", "f.png").status == 1
    assert Path("f.png").read_bytes().startswith(b"\x89PNG")


def test_a_worst_place_far_out_gets_a_panel_of_its_own():
    found = actcli.check_gradient("relu", gradient="lambda x: (x > 0)*(1 + x/100)", run=True, figure=True)
    near, far = found.drawing.panels
    assert (near.x_limits, far.x_limits, found.at) == ((-5, 5), (-5, 10_000), 10_000)
