import math
import pickle
import random
import re
import textwrap
import warnings

import mpmath
import numpy as np
import pytest

import actcli
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import definition_name
from tests.conftest import ROOT, write

LAYERS = ROOT / "tests" / "data" / "inputs" / "layers.py"
XS = np.array([-3.5, -2, -0.25, 0, 0.5, 1, 2.75, 7])

# Python itself says what these mean.
ON_ARRAYS = [
    "def f(z): return np.where(z > 0, z, 0.1 * np.expm1(z))",
    "def f(v):\n y = v.copy()\n y[v < 0] *= 0.3\n y[y > 2] = 2\n return y",
    "def f(v):\n y = np.empty_like(v)\n up = v >= 0\n y[up] = v[up] + 1\n y[~up] = np.exp(v[~up])\n return y",
    "def f(v):\n w = v\n np.maximum(v, 0, out=v)\n return w - 1",
    "def f(v):\n v = v * 2\n v += 1\n v **= 2\n return v",
    "def f(v): return (v > 0).astype(v.dtype) * v + v.astype(int) + np.ones_like(v)",
    "def f(v): return v * ((v > 0) ^ (v > 2))",
    "def f(v): return np.select([v < -1, v < 1], [-v, v**3], 5)",
    "def f(v): return np.piecewise(v, [v < 1, v < -1], [2, np.sin, lambda u: u / 2])",
    "from numpy import tanh as squash, pi\nGAIN = pi / 2\ndef f(v, /, *, k=2): return squash(GAIN * v) / k",
    "def g(a, b=3): return a - b\ndef f(v): return g(b=v, a=1) * g(v)",
    "def twice(g): return lambda *a, **k: 2 * g(*a, **k)\n@twice\ndef f(v): return v + 1",
    "def f(v):\n e = np.exp(v - v.max(axis=-1, keepdims=True))\n return e / np.sum(e, axis=-1)",
    "f = lambda v, cap=None: v if cap is None else np.clip(v, None, cap)",
    "def f(v):\n shape = v.shape\n return np.tanh(v.reshape(-1, 1)).reshape(shape)",
    "def f(v): return np.full_like(v, 2.5, dtype=int) + np.full_like(v > 0, 0.5) * v",
    "def f(v): return v.astype((v > 0).dtype) * v + np.array(v, int)",
    "def f(v):\n y = np.ones_like(v)\n y.fill(3)\n y[v < 0] = 0.5\n return y",
    "def f(v):\n w = (v > 0).astype(int)\n w[v < -1] = -1\n return w * v",
    "def f(v):\n np.negative(v), np.maximum(v, 0, out=v)\n return v",
    "def check_bounds(v): np.clip(v, -1, 1, out=v)\ndef f(v):\n check_bounds(v)\n return v",
    "def f(v): return np.vectorize(abs, otypes=[int])(v) + np.signbit(v.real)",
    "def f(v):\n y = np.zeros(v.shape)\n y[np.where(v > 1)] = v[v > 1] ** 2\n return y",
    "def f(v): return list(map(lambda u: max(u, 1), v))",
    "@np.vectorize\ndef f(t, k=2): return k * t if t > 0 else 0.0",
    "@np.vectorize(otypes=[float])\ndef f(t): return max(0, t)",
    "def f(v): return np.vectorize(lambda t: max(0, t) / 2)(v) + np.vectorize(lambda t: np.maximum(0, t))(v)",
    "def f(v): return np.vectorize(lambda t: 1 if t > 0 else 0)(v) + np.vectorize(abs, 'l')(v)",
    "def f(v): return ~(v > 0) * np.sinc(v) * math.sqrt(2)",
    "def f(v):\n y = []\n for t in v:\n  t /= 2\n  if t < 0: y.append(t*t)\n  else: y.append(t)\n return y",
    "def f(v):\n for i in range(len(v)):\n  if v[i] < 0: v[i] *= 0.1\n  elif v[i] > 2: v[i] = 2\n return v",
    "def f(v):\n y = np.empty(len(v))\n for i, t in enumerate(v): y[i] = t if t > 0 else v[i]**2\n return y",
    "def f(v):\n y = np.zeros_like(v)\n for i in range(v.shape[0]):\n  if v[i] > 0: y[i] = v[i]\n return y",
    "def f(v):\n y = v\n z = (y := 2 * v)\n return y + z",
    "def f(v): return np.fmax(v, 0) + np.fmin(np.sqrt(v*v + 1), 2)",
    # Constant coefficients, and loops of fixed length.
    "def f(v):\n for _ in range(3): v = np.tanh(2*v)\n return v",
    "K = 1\nfor i in range(3): K *= 2\ndef f(v): return K*v",
    "C = [1, -2, 0.5]\ndef f(v):\n p = 0\n for c in reversed(C): p = p*v + c\n return p",
    "def f(v):\n c = np.array([1, -2, 0.5])\n return (c[0]*v + c[1])*v + c[-1]",
    "def f(v, n=3):\n c, p = (1, -2, 0.5), 0\n for i in range(n): p += c[n - 1 - i]*v**i\n return p",
    "def f(v):\n c = np.array([1, -2, 0.5])\n p = c[0]\n for a in c[1:]: p = p*v + a\n return p",
    "def f(v):\n c, p = [4, 5, 6], 0\n for i in range(len(c) - 1, -1, -1): p = p*v + c[i]\n return p",
    "def f(v): return sum(c*v**i for i, c in enumerate(np.array([1.5, -2.5], dtype=int), 1))",
]
ON_NUMBERS = [
    "def f(t):\n if t < -1: return -1\n if t > 1:\n  if t > 5: return 0\n  t /= 2\n return t",
    "def f(t: float) -> float:\n if t > 1: s = 2\n elif t < 0: s = t\n else: s = 0.5\n return s * t",
    "def f(t, kind='soft'):\n if kind in ('hard', 'step'): return 1\n assert kind\n return math.atan(t)",
    "def f(t):\n a, b = t+1, t-1\n a, b = b, a\n return a / abs(b - 9) + math.log(8, 2) + t % 2 + int(t)",
    "def f(t): return min(max(t, -1), float('inf')) if not -2 < t <= 1 else t and 4",
    "def f(t): return max([0, t]) + np.min([1, t])",
    "def f(t):\n for edge, level in zip([-1, 2], [5, 6]):\n  if t < edge: return level\n return 7",
    "def f(t, kind='b'): return t if kind in {'a', 'b'} else 0",
]
# Each ends in the object f.
CLASSES = [
    "class A:\n k = 1\n def __call__(s, x): return s.k*x\n"
    "class B(A): pass\nclass C(A):\n k = 2\nclass D(B, C): pass\nf = D()",
    "class A:\n def __call__(s, x): return x\nclass B(A):\n def __call__(s, x): return 2*x\n"
    "class C(B):\n def __call__(s, x): return super(B, s).__call__(x)\nf = C()",
]


def run_by_python(code):
    scope = {"np": np, "math": math}
    exec(code, scope)
    return scope["f"]


@pytest.mark.parametrize("code", ON_ARRAYS)
def test_array_code_means_what_numpy_computes(code):
    assert actcli.function(code)(XS) == pytest.approx(run_by_python(code)(XS.copy()), rel=1e-12)


@pytest.mark.parametrize("code", ON_NUMBERS)
def test_scalar_code_means_what_python_computes(code):
    expected = list(map(run_by_python(code), XS.tolist()))
    assert actcli.function(textwrap.indent(code, "    "))(XS) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("code", CLASSES)
def test_members_are_found_in_pythons_order(code):
    assert actcli.function(f"{write('classes.py', code)}:f")(3) == run_by_python(code)(3)


def half(v):
    return v.astype(np.float16)


def single(v):
    return v.astype(np.float32)


@pytest.mark.parametrize(
    ("text", "by_numpy"),
    [
        ("x*x*x - x", lambda h: h * h * h - h),
        ("y = x.float(); (y*y*y - 0.3*y).type_as(x)", lambda h: (y := single(h)) * y * y - 0.3 * y),
        ("(x.float()/3).to(x.dtype)*x*x", lambda h: half(single(h) / 3) * h * h),
        ("(x > 0).float()*x*x*x", lambda h: single(h > 0) * h * h * h),
        ("torch.ones_like(x, dtype=torch.float32)*x*x*x", lambda h: single(h) * h * h),
        ("x.astype(float).clip(0.1, 2**0.5)*x", lambda h: h.astype(float).clip(0.1, 2**0.5) * h),
    ],
)
def test_casts_set_the_format_of_later_steps(text, by_numpy):
    inputs = half(np.linspace(-5, 5, 401))
    assert actcli.function(text)(inputs, dtype="float16").tolist() == half(by_numpy(inputs)).tolist()


def test_a_frameworks_layer_reads_the_attributes_that_a_subclass_leaves():
    code = "class A(nn.LeakyReLU):\n def __init__(s):\n  super().__init__()\n  s.negative_slope = 0.5"
    assert (actcli.function(code)(-2), actcli.function(code, negative_slope=3)(-2)) == (-1, -6)


@pytest.mark.parametrize(
    ("text", "x", "value"),
    [
        ("x.where(x>0, 0.1*x)", -2, -0.2),
        ("nn.ReLU(True)", 2, 2),
        ("keras.layers.ReLU(6.0)", 1, 1),
        ("keras.layers.ReLU(6.0)", 7, 6),
        ("tf.nn.leaky_relu(x)", -1, -0.2),
        ("keras.layers.LeakyReLU()", -1, -0.3),
        ("keras.ops.gelu(x)", -1, -0.158808009392),
        ("K.hard_sigmoid(x)", 1, 0.7),
        ("jax.lax.round(x)", 2.5, 3),
        ("lax.clamp(0, x, 1)", 2, 1),
        ("from flax import linen as nn\nlambda v: nn.gelu(v)", -1, -0.158808009392),
        ("from jax.nn import *\ndef f(v): return gelu(v)", -1, -0.158808009392),
        ("F.relu(x, inplace=True) + x", -1, 0),
        ("y = x; x.mul_(3); y + 1", 1, 4),
        ("y = x.clone(); x.mul_(3); y + x", 1, 4),
        ("return x*x", 3, 9),
        ("```python\n>>> def f(v):\n...     return v*v\n```", 3, 9),
        ("class Named(Activation): pass\ndef f(v): return v*v", 3, 9),
        ("(x >= 1)**(x >= 1)", 0, 1),
        ("s = sigmoid(x); s*s", 0, 0.25),
        ("v*tanh(v)", 1, math.tanh(1)),
        ("3x^2", 2, 12),
        ("nn.GELU()(x)", -1, -0.158655253931),
        ("(x>0).float()", 1, 1),
        ("torch.max(x, x.new_tensor(2.))", 1, 2),
        ("nn.Sequential(nn.ReLU6(), nn.Hardtanh(0, 2))", 5, 2),
        ("def g(v): return v + 1\n2*g(x)", 1, 4),
        ("class A(nn.Sequential):\n def __init__(s): super().__init__(nn.ReLU(), nn.Hardtanh())", 2, 1),
        ("class A:\n def output(s, v): return 3*v\n def gradient(s, v): return 3", 2, 6),
        ("class A(Activation):\n def __init__(s): super().__init__(lambda v: 3*v)", 2, 6),
        ("class A:\n def __init__(self, z): self.z = z\n def forward(self): return 3*self.z", 2, 6),
        ("class A:\n def forward(self, v): self.output = 3*v", 2, 6),
        ("x*tf.get_variable('k', [], initializer=tf.constant_initializer(3))", 2, 6),
        ("def make(k=3): return lambda v: k*v", 2, 6),
        ("def pair(): return lambda v: 3*v, lambda v: 3", 2, 6),
        ("def f(v): return 3*v\ndef sample(): return [torch.rand(4)]", 2, 6),
        ("class A:\n def forward(z, k=3): return k*z", 2, 6),
        ("keras.activations.relu(x, max_value=2., threshold=-1.)", -0.5, 0),
        ("keras.layers.ReLU(2., 0.5, -1.)", -0.5, 0),
        ("keras.activations.relu(x, threshold=-1.)", -0.5, -0.5),
        ("nn.relu(x)", -1, 0),
        ("torch.Tensor.where(x, x > 0, 2*x)", -1, -2),
        ("nn.Sequential(nn.ReLU(), nn.Dropout(0.1))", 3, 3),
        (
            "@triton.jit\ndef f(v): return tl.where(v > 0, v, tl.exp(v.to(tl.float32)) - 1)",
            -1,
            math.expm1(-1),
        ),
        ("tl.math.fma(x, tl.maximum(x, 0), tl.extra.cuda.libdevice.round(x))", 2.5, 9.25),
        ("np.where(np.log(x) > 0, 1, 2)", -1, 2),
        ("np.where(np.log(x) > 0, 1, 2)", 3, 1),
        ("(np.arcsin(x) != 0)*2", 3, 2),
        ("@numba.vectorize\ndef f(t): return max(0, t)", 0.5, 0.5),
        (f"{LAYERS}:StarReLU", 2, 3.1304),
        (f"{LAYERS}:gated_ramp", 1, 2 / 3),
    ],
)
def test_values(text, x, value):
    assert actcli.function(text)(x) == pytest.approx(value, rel=1e-11)


@pytest.mark.parametrize(
    ("text", "slope"),
    [("x.clamp(0, 6)", 1), ("jnp.clip(x, 0, 6)", 0.5), ("tf.maximum(x, 0)", 1), ("jnp.abs(x)", 1)],
)
def test_a_prefix_brings_its_slope_at_a_kink(text, slope):
    assert actcli.function(text)(0, derivative=1) == slope


TORCH = """
class Ramp(nn.Module):
    def __init__(self, channels, steep=2.0, cap=None):
        super().__init__()
        if steep <= 0:
            raise ValueError("steep must be positive")
        self.slope = nn.Parameter(torch.empty(channels))
        self.slope.data.fill_(steep)
        self.register_buffer("lift", torch.full((1,), 1.0))
        self.cap = cap

    def forward(self, hidden):
        out = self.slope.view(1, -1, 1) * hidden + self.lift
        return out if self.cap is None else out.clamp_max(self.cap)
"""
KERAS = """
class Ramp(keras.layers.Layer):
    def build(self, shape):
        self.slope = self.add_weight(shape=shape[-1:], initializer=keras.initializers.Constant(2.0))
        self.lift = self.add_weight(shape=(), initializer="ones")

    def call(self, inputs, training=None):
        return self.slope * inputs + self.lift
"""
FLAX = """
class Ramp(nn.Module):
    lift: float = 1.0

    @nn.compact
    def __call__(self, x):
        return self.param("slope", lambda key: jnp.array(2.0)) * x + self.lift
"""
AUTOGRAD = """
class Line(torch.autograd.Function):
    @staticmethod
    def forward(ctx, i, slope):
        ctx.save_for_backward(i)
        return slope * i + 1

class Ramp(nn.Module):
    slope = 2

    def forward(self, x):
        return Line.apply(x, self.slope)
"""
METHODS = "def __init__(self):\n self.slope = 2\ndef forward(self, v):\n return self.slope * v + 1"


@pytest.mark.parametrize("code", [TORCH, KERAS, FLAX, AUTOGRAD, METHODS])
def test_attributes_are_parameters_with_defaults(code):
    assert (actcli.function(code)(3), actcli.function(code, slope=5)(3)) == (7, 16)


def test_a_constructors_arguments_are_parameters_too():
    assert (actcli.function(TORCH, steep=4)(3), actcli.function(TORCH, cap=5)(3)) == (13, 5)
    with pytest.raises(actcli.Error, match=r"line 5.*must be positive"):
        actcli.function(TORCH, steep=-1)


def test_what_is_made_from_an_attribute_follows_it():
    code = "class A:\n def __init__(s):\n  s.a = 2\n  s.b = 1 / s.a\n def forward(s, x): return s.a * x + s.b"
    assert actcli.function(code, a=4)(1) == 4.25


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("def f(v):\n up, gate = v.chunk(2, dim=-1)\n return F.relu(gate) * up", [0, 8]),
        ("a, b = jnp.split(x, 2, axis=-1); b * jax.nn.relu(a)", [-3, 8]),
    ],
)
def test_a_gated_unit_may_be_written_out(text, values):
    assert actcli.function(text)([1, 2, -3, 4]).tolist() == values


def test_an_axis_counted_from_the_first_must_be_the_last():
    by_row = "class A:\n def __init__(s, dim=1): s.dim = dim\n def forward(s, x): return F.softmax(x, s.dim)"
    assert actcli.function(by_row)([[0, 0], [1, 1]]).tolist() == [[0.5, 0.5]] * 2
    assert actcli.function(by_row)([0, 0]).tolist() == actcli.function("x.softmax(0)")([0, 0]).tolist()
    with pytest.raises(actcli.Error, match="last of the input's 3 axes"):
        actcli.function(by_row)(np.zeros((2, 2, 2)))
    with pytest.raises(actcli.Error, match="last of the input's 2 axes"):
        actcli.evaluate("np.exp(x)/np.exp(x).sum()", np.zeros((2, 2)))


MATRIX = np.array([[1.0, 2.0], [-1.0, 4.0]])


@pytest.mark.parametrize(
    "text",
    [
        "np.exp(x)/np.exp(x).sum(axis=-1, keepdims=True)",
        "np.exp(x)/np.exp(x).sum(1)[:, None]",
        "np.exp(x)/np.exp(x).sum(-1)[..., np.newaxis]",
        "np.exp(x)/np.exp(x).sum(1).reshape(x.shape[0], 1)",
        "x.exp()/x.exp().sum(1, True).expand_as(x)",
        "m = x.max(dim=1)[0].view(-1, 1); (x - m).exp()/(x - m).exp().sum(1).unsqueeze(1)",
        "e = np.exp(x - x.max()); e/np.expand_dims(e.sum(1), 1)",
    ],
)
def test_a_sum_that_keeps_its_axis_gives_a_softmax_of_each_row(text):
    expected = np.exp(MATRIX) / np.exp(MATRIX).sum(axis=1, keepdims=True)
    assert actcli.function(text)(MATRIX) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "text",
    [
        "np.exp(x)/np.exp(x).sum(-1)",
        "np.exp(x)/np.exp(x).sum(-1)[None, :]",
        "np.exp(x)/np.exp(x).sum(-1).reshape(1, -1)",
        "e = np.exp(x - x.max(axis=-1)); e/e.sum(-1, keepdims=True)",
        "(x - x.logsumexp(-1)).exp()",
        "F.softmax(x.flatten(), -1).view_as(x)",
        "F.softmax(x.unsqueeze(0), 1)",
    ],
)
def test_code_that_is_a_softmax_only_of_one_vector_refuses_a_matrix(text):
    row = MATRIX[0]
    assert actcli.function(text)(row) == pytest.approx(np.exp(row) / np.exp(row).sum(), rel=1e-12)
    with pytest.raises(actcli.Error, match="keepdims"):
        actcli.function(text)(MATRIX)


def test_only_code_that_could_be_run_is_offered_that(run):
    assert run("compare", "np.i0(x)", "--against", "relu").is_refusal("--run")
    with pytest.raises(actcli.Error) as refusal:
        actcli.compare("relu", against="np.i0(x)")
    assert "run" not in str(refusal.value)


def test_a_layer_without_weights_is_refused():
    torch = pytest.importorskip("torch")
    with pytest.raises(actcli.Error, match="meta device"):
        actcli.function(torch.nn.PReLU().to("meta"))


def ramp(t):
    return t if t > 0 else 0


def test_a_live_vectorized_function_keeps_its_output_type():
    assert [actcli.function(np.vectorize(ramp, otypes=[kind]))(1.5) for kind in (float, int)] == [1.5, 1]
    with pytest.raises(actcli.Error, match="otypes"):
        actcli.function(np.vectorize(ramp))


def test_a_setting_reaches_a_frameworks_default():
    assert actcli.function("tf.nn.leaky_relu", alpha=0.5)(-2) == -1


def test_a_function_is_labelled_shown_and_pickled():
    function = pickle.loads(pickle.dumps(actcli.function(f"{LAYERS}:StarReLU", bias=0)))
    definition = function.definition
    assert (function.label, definition.understood()) == ("StarReLU", "scale*relu(x)**2 + bias")
    assert (definition.parameters, definition.sources) == ({"scale": "0.8944", "bias": "0"}, (str(LAYERS),))


def test_torchs_softplus_drops_and_says_so(run):
    outcome = run("check-monotonic", "F.softplus(x)")
    assert "non-monotonic" in outcome.out
    assert "smooth one" in outcome.err


def test_a_source_file_is_never_run_or_replaced(run, tmp_path):
    mark, source = tmp_path / "mark", tmp_path / "act.py"
    source.write_text(f"open({str(mark)!r}, 'w')\ndef double(v): return 2 * v\n")
    assert run("eval", source, "--x", 2).column("double") == [4]
    assert run("eval", source, "--x", 2, "--format", "csv", "-o", source).is_refusal()
    assert not mark.exists()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x*((x>0)^(x>2))", "!="),
        ("lambda x: x^2", "Write **"),
        ("lambda x: x > 0 & x < 1", "brackets"),
        ("lambda x: (x > 0) + (x > 1)", "'or' for arrays"),
        ("torch.max(x, 0)", "along an axis"),
        ("x - x.max()", "along an axis"),
        ("x / x.sum()", "along an axis"),
        ("F.softmax(x, dim=-2)", "last axis"),
        ("a, b = x.chunk(2, dim=-1); a*b.tanh()", "is split"),
        ("a, b = x.chunk(2, dim=-1); a*a.sigmoid()", "is split"),
        ("a, b, c = x.chunk(3, dim=-1); a*b.sigmoid()", "two halves"),
        ("x[x > 0]", "mask"),
        ("x[0]", "index"),
        ("x.view(-1, 1) * x", "different shapes"),
        ("x[None]*x[:, None]", "different shapes"),
        ("F.softmax(x.view(-1, 1), -1)", "reshaped"),
        ("F.softmax(x.view(2, -1), -1)", "reshaped"),
        ("F.softmax(x.unsqueeze(-1), -1).squeeze(-1)", "reshaped"),
        ("F.softmax(x[..., None], -1)", "reshaped"),
        ("def f(v):\n c = [1, 2]\n del c[0]\n return c[0]*v", "del c[0]"),
        ("c = [1, 2]\ndel c[0]\ndef f(v): return c[0]*v", "del c[0]"),
        ("import heapq\ndef f(v):\n c = [2, 1]\n least = heapq.heappop(c)\n return c[0]*v", "heapq"),
        ("def f(v): return v if [1, 1] == [1] else -v", "whole list"),
        ("@triton.jit\ndef f(v): return v % 2", "towards 0"),
        ("from scipy.signal import *\ndef f(v): return square(v)", "scipy.signal"),
        ("def f(v):\n v.flat = 1\n return v", "setting flat"),
        ("def f(v):\n w = scipy.special.erfinv(v, v)\n return v", "erfinv"),
        ("def f(v):\n handle = v.register_hook(abs)\n return v", "register_hook"),
        ("class A:\n def __init__(s): h = s.register_forward_hook(g)\n def forward(s, v): return v", "hook"),
        ("y = x; y += 1; x*y", "'y += 1' may change"),
        ("y = x.float(); y.relu_(); x", "view of it"),
        ("nn.gelu(x)", "import of nn"),
        ("x*T.tanh(x)", "prefix"),
        ("relu(x)\n2*x", "is not used"),
        ("from mine import gelu\ndef f(x): return gelu(x)", "mine.gelu"),
        ("@halved\ndef f(x): return x", "decorator 'halved'"),
        ("def f(x):\n for i in range(x):\n  x = x*x\n return x", "line 2: a for loop"),
        ("def f(x):\n tweak(x)\n return x", "'tweak'"),
        ("def f(x):\n if x > 0: return x", "no value"),
        ("def f(x):\n if x < 0: raise ValueError\n return x", "raise ValueError"),
        ("K = 1\nwhile K < 3: K *= 2\ndef f(x): return K*x", "while loop"),
        ("def f(x): return x\ndef g(x): return -x", "FILE:f"),
        ("class A:\n def __init__(s): s.w = torch.randn(1)\n def forward(s, x): return s.w*x", "--set w=1"),
        ("class A:\n def __init__(s): s.n = 1\n def forward(s, x):\n  s.n += 1\n  return s.n*x", "next"),
        ("def f(x):\n y = (x > 0)*1\n y[x < 0] = 0.1\n return y", "array of int"),
        ("def f(x):\n w = torch.ones(2)\n w[0].mul_(3)\n return w[1]*x", "view of it"),
        ("def f(x):\n a, b = np.split(x, 2)\n a[a < 0] = 0\n return x", "view of it"),
        ("def f(x):\n y = np.empty_like(x > 0)\n y[:] = 0.5\n return y", "empty array of"),
        ("np.reciprocal(2)*x", "of an integer"),
        ("@np.vectorize\ndef f(t): return t if t > 0 else 0", "otypes"),
        ("from numpy import vectorize\n@vectorize\ndef f(t, top=6): return min(t, top)", "otypes"),
        ("np.vectorize(lambda t: 2*max(0, t))(x)", "otypes"),
        ("np.vectorize(lambda t: math.floor(t) if t < 0 else t)(x)", "otypes"),
        ("def f(t): return ~(t > 0) * math.exp(t)", "-1 or -2"),
        ("def f(t):\n if ~(t > 0): return 0\n return t", "-1 or -2"),
        ("def f(v):\n y, s = [], 0\n for t in v:\n  s += t\n  y.append(s)\n return y", "carries"),
        ("def f(v):\n y = []\n for t in v:\n  if t > 0: y.append(t)\n return y", "for loop"),
        ("def f(v):\n y = [0]\n for t in v: y.append(t)\n return y", "for loop"),
        ("def f(v):\n y = []\n for t in v:\n  y.append(t)\n  y.append(t)\n return y", "for loop"),
        ("def f(v):\n for i in range(len(v)): v[i] = v[i - 1]\n return v", "for loop"),
        ("def f(v):\n for t in v: s = t\n return s", "carries"),
        ("def f(v):\n w = torch.ones(1)\n for t in v: s = w.mul_(2)\n return w*v", "carries"),
        ("def f(v): return [t + 1 for t in v] * 2", "on a list"),
        ("def f(v):\n y = []\n for t in v: y.append(t)\n return y + y", "on a list"),
        ("x.repeat(2)", "repeated"),
        ("x + np.random.logistic(0)", "'numpy.random.logistic' is not a known"),
        ("scipy.signal.square(x)", "'scipy.signal.square' is not a known"),
        ("x.exponential_()", "'torch.exponential_' is not a known"),
        ("np.emath.sqrt(x)", "'numpy.emath.sqrt' is not a known"),
        ("x + np.random.zeros(1)", "'numpy.random.zeros' is not a known"),
        ("np.fmax(np.log(x), 0)", "drops a NaN"),
        ("np.fmin(np.sin(x)/x, 1)", "drops a NaN"),
        ("jnp.fmax(0, x**0.5)", "drops a NaN"),
        ("tl.maximum(tl.sqrt(x), 0)", "drops a NaN"),
        ("x.view(torch.int32)*x", "bits"),
        ("x.to(tl.int32, bitcast=True)*x", "bits"),
        ("x - scipy.special.logsumexp(x, b=2)", "along an axis"),
        ("np.exp(x)/np.sum(np.exp(x), where=x > 0)", "along an axis"),
        ("F.softmax(x.transpose(0, 1), -1)", "reshaped"),
        ("y = x.view(-1, 2).exp(); y/y.sum(-1)", "reshaped"),
        ("F.dropout(x)", "random in training"),
        ("x - np.log(np.sum(np.exp(2*x)))", "along an axis"),
        ("x*torch.ones(3).sum()", "along an axis"),
        ("def f(x):\n for a in {1, 1, 2}: x = x + a\n return x", "for loop"),
        ("def f(x):\n for a in (1, 2):\n  if x > a: break\n  x = x + a\n return x", "'break'"),
        ("def f(x):\n g = (a for a in (1, 2))\n return x*sum(g)*sum(g)", "iterator"),
        ("def f(x): return x*np.array([1, 2])", "different numbers"),
        ("def f(x): return x*[1, 2][2]", "within its list"),
        ("lambda x: (x > 0) + True", "'or' for arrays"),
        ("lambda x: x.astype('i4')", "cast to 'i4'"),
        ("lambda x: x.half()*x", "16-bit"),
        ("lambda x: x*((x > 0) is True)", "compares objects"),
        ("lambda x, dim=0: torch.max(x, dim)", "along an axis"),
        ("def f(x):\n y = x.detach().clamp_(0, 1)\n return x", "view of it"),
        ("def f(x):\n y = np.putmask(x, x < 0, 0)\n return x", "putmask"),
        ("def f(x):\n y = np.exp(x, x)\n return x", "wrong arguments"),
        ("def f(x):\n nn.Identity()(x).mul_(2)\n return x", "view of it"),
        ("def f(x):\n yield x\n return x", "yield"),
        ("k = 1\ndef g():\n global k\n k = 2\ng()\nk*x", "changed by a function"),
        ("K = [1]\nL = K\nL[0] = 2\ndef f(x): return K[0]*x", "item of a list"),
        ("class A:\n def forward(s, x): return x\nclass B(nn.ReLU, A): pass\nB()", "two bases"),
        (
            "class A:\n def __init__(s): s.p = 0\n def forward(s, x):\n  y, s.p = x + s.p, x\n  return y",
            "next",
        ),
        (
            "class A:\n @k.setter\n def k(s, v): pass\n def __init__(s): s.k = 1\n def call(s, x): return x",
            "setter",
        ),
        ("def f(x):\n" + " x = x\n" * 70_000, "words and signs"),
        ("self.beta*x", "--set beta=1"),
        (f"{LAYERS}:StarRelu", "It has: StarReLU"),
        ("absent.py:f", "no such file"),
        ("def f(x): return f(x)", "recursive"),
        ("def f(x):\n" + " x = x*x\n" * 40 + " return x", "100,000 steps"),
        ("def f(x):\n" + " x = x + 1\n" * 2100 + " return x", "2,000 steps"),
    ],
    ids=lambda text: text[:40],
)
def test_refusals_name_the_construct(run, text, words):
    assert run("eval", text).is_refusal(words)


def test_the_deepest_code_is_read_from_a_deep_stack():
    code = "def f(x):\n" + "".join(f" if x < {n}: return {n}\n" for n in range(190)) + " return 0"

    def from_depth(depth):
        return from_depth(depth - 1) if depth else pickle.loads(pickle.dumps(actcli.function(code)))

    assert from_depth(100)(150.5) == 151


@pytest.mark.parametrize(
    "code",
    [
        "def f(x):\n" + "".join(f" if x < {n}: return {n}*x\n" for n in range(256)) + " return 0",
        "def f(x):\n if x < -1: y = 0\n"
        + "".join(f" elif x < {n}: y = {n}\n" for n in range(256))
        + " else: y = 1\n return y*x",
        "f = lambda x: " + "".join(f"{n} if x < {n} else " for n in range(256)) + "0",
        "def f(x): return " + " + ".join(f"{n}*x" for n in range(250)),
    ],
    ids=["returns", "elif", "conditional expressions", "sum"],
)
def test_long_flat_code_is_read(code):
    assert actcli.function(code)([3.5, 250.5]).tolist() == list(map(run_by_python(code), [3.5, 250.5]))


@pytest.mark.parametrize(
    ("text", "x", "dtype", "value"),
    [
        ("np.hypot(x, 1)", 300, "float16", 300),
        ("np.hypot(x, 4*x/3)", 300, "float16", 500),
        ("torch.lerp(x, -x, 0.5)", 60000, "float16", 0),
        ("np.cbrt(x)", 27000, "float16", half(np.cbrt(np.float64(half(np.float64(27000)))))),
        ("np.sinc(x)", 3, "float16", 0),
        ("torch.special.log_ndtr(x)", -20, "float32", np.float32(mpmath.log(mpmath.ncdf(-20)))),
        ("lambda x: x*(1e5/1e6)", 10, "float16", 1),
    ],
)
def test_a_library_function_and_a_constant_round_once(text, x, dtype, value):
    assert actcli.function(text)(x, dtype=dtype) == value


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="numpy 1 promotes by value")
@pytest.mark.parametrize(
    "code",
    [
        "def f(v): return np.sqrt(2)*v*v*v - v",
        "C = np.sqrt(2)\ndef f(v): return C*v*v*v - v",
        "def f(v): return math.sqrt(2)*v*v*v - np.abs(v)",
        "def f(v): return np.float32(1.25)*v*v*v - v",
        "def f(v): return np.where(v > 0, 1, 0.3)*v*v*v",
        "def f(v): return (v > 0)*0.3*v*v*np.abs(v)",
        "def f(v):\n c = np.array([0.3, -1.7])\n return (c[0]*v + c[1])*v",
    ],
)
def test_numpy_code_has_numpys_types(code):
    inputs = half(np.linspace(-5, 5, 401))
    assert (
        actcli.function(code)(inputs, dtype="float16").tolist() == half(run_by_python(code)(inputs)).tolist()
    )


def test_a_numpy_constant_widens_only_numpy_arrays():
    gelu = actcli.function(LAYERS.with_name("numpy_gelu.py").as_posix())
    assert gelu(-3.8828125, dtype="float16") == pytest.approx(-1.22e-4, rel=0.01)
    assert actcli.function("np.sqrt(4)*x.abs()/4")(60000, dtype="float16") == math.inf


LOGITS = np.array([1.5, -2, 0.25])


@pytest.mark.parametrize(
    "text",
    [
        "x - np.log(np.sum(np.exp(x)))",
        "x - log(sum(exp(x)))",
        "np.log(np.exp(x)/np.exp(x).sum())",
        "z = x - x.max(); z - np.log(np.exp(z).sum(-1))",
        "x - np.log(np.sum(np.exp(x - x.max()))) - x.max()",
        "m = x.max(dim=-1, keepdim=True).values; x - (m + (x - m).exp().sum(-1, keepdim=True).log())",
        "x - x.exp().sum(-1).log().unsqueeze(-1)",
        "x - torch.logsumexp(x, dim=-1, keepdim=True)",
        "torch.log(F.softmax(x, -1))",
    ],
)
def test_a_log_softmax_may_be_written_out(text):
    expected = LOGITS - np.log(np.exp(LOGITS).sum())
    assert actcli.function(text)(LOGITS) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("np.exp(x)/np.exp(x).sum()", [math.nan, 0, 0]),
        ("e = np.exp(x - x.max()); e/e.sum()", [1, 0, 0]),
        ("e = x.double().exp(); (e/e.sum(-1)).to(x.dtype)", [1, 0, 0]),
        ("x - np.log(np.exp(x).sum())", [-math.inf] * 3),
        ("F.softmax(x, -1).log()", [0, -math.inf, -math.inf]),
    ],
)
def test_a_softmax_rounds_as_it_is_written(text, values):
    np.testing.assert_array_equal(actcli.function(text)([120, 2, -2], dtype="float32"), values)


def origin(text):
    return actcli.function(text).definition.origin


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ("F.tanhshrink(x)", ["F.tanhshrink"]),
        ("nn.GELU()", ["nn.GELU"]),
        ("x*x.sigmoid()", ["torch.sigmoid"]),
        ("math.erf(x) + np.tanh(x)", ["math.erf", "np.tanh"]),
        ("np.sqrt(2)*x", ["numpy's type promotion"]),
        ("np.abs(x)**3", ["**"]),
        ("def f(v): return v**3", ["**"]),
        ("s = x*x; tanh(s)**3 % 2", []),
        ("def f(v): return max(gelu(v), 0)/(1 + exp(-v))", ["exp", "gelu"]),
        ("gelu(x, approximate='tanh')", []),
        ("from pylab import *\nfrom os import *\ndef f(v): return abs(tanh(v))", ["np.tanh"]),
        ("np.abs(x) % 0.3", ["// or %"]),
        ("F.hardshrink(x, 0.3)", ["F.hardshrink"]),
        ("def f(t): return float(t)*t", ["float"]),
        ("np.vectorize(lambda t: t/3)(x)", ["np.vectorize"]),
        ("x.astype(int)*x/3", ["numpy's type promotion"]),
        ("(np.zeros(x.shape) + x)/3", ["numpy's type promotion"]),
        ("torch.ones(1)*x*x", ["PyTorch's type promotion"]),
        ("torch.where(x > 0, 1.0, 0.5)*x*x", ["PyTorch's type promotion"]),
        ("torch.maximum(x, torch.zeros(1))", []),
        ("torch.where(x > 0, x, 0.1*x)", ["PyTorch's arithmetic with constants"]),
        ("@triton.jit\ndef f(v): return v*v + v", ["Triton's arithmetic"]),
        ("torch.where(x > 0, F.relu(x), 0.5*x.clamp(-1, 1).abs()) + torch.maximum(x, x.mul(x))", []),
        ("math.sqrt(2)*np.maximum(x, 0)", []),
        ("def f(v):\n unused = np.tanh(v)\n return v*v/3", []),
    ],
)
def test_calls_whose_rounding_is_a_librarys_are_listed(text, calls):
    assert list(origin(text).library_calls) == calls


@pytest.mark.parametrize(
    ("text", "framework"),
    [
        ("x.relu()", "PyTorch"),
        ("class A(nn.Module):\n def forward(s, v): return v*v", "PyTorch"),
        ("jnp.tanh(x)", "JAX"),
        ("tf.nn.relu(x)", "TensorFlow"),
        ("K.tanh(x)", "Keras"),
        ("np.tanh(x).clip(0, 1)", None),
        ("tl.exp(x.to(tl.float32))", None),
    ],
)
def test_the_framework_that_differentiates_is_named(text, framework):
    assert origin(text).autograd == framework


@pytest.mark.parametrize(
    ("text", "unseen"),
    [
        ("x + (x.round() - x).detach()", ["detach"]),
        ("x + lax.stop_gradient(jnp.round(x) - x)", ["stop_gradient"]),
        ("def f(v):\n y = v.clone()\n y.data = v.round()\n return y", [".data"]),
        ("def f(v):\n with torch.no_grad(): y = v.round()\n return y", ["no_grad"]),
        ("@torch.no_grad()\ndef f(v): return v.round()", ["no_grad"]),
        ("@tf.custom_gradient\ndef f(v): return tf.round(v), lambda g: g", ["custom_gradient"]),
        ("@jax.custom_jvp\ndef f(v): return jnp.round(v)\n@f.defjvp\ndef f_jvp(p, t): pass", ["custom_jvp"]),
        ("class R(Function):\n @staticmethod\n def forward(ctx, v): return v.round()", ["R.backward"]),
        ("nn.Parameter(x.round())", ["Parameter"]),
        ("torch.relu(math.ceil(x))", ["math.ceil"]),
        ("torch.where(x.detach() > 0, x.round(), 0)", []),
        ("class A:\n def forward(s, v):\n  s.last = v.detach()\n  return v.round()", []),
    ],
)
def test_values_are_read_through_what_hides_them_from_autograd(text, unseen):
    assert (actcli.function(text)(1.75), list(origin(text).unseen_backward)) == (2, unseen)


@pytest.mark.parametrize(
    ("text", "skips"),
    [
        ("def f(t): return math.sqrt(t) if t > 0 else t", True),
        ("def f(v):\n y = v.clone()\n y[v > 0] = v[v > 0].sqrt()\n return y", True),
        ("torch.where(x > 0, x.sqrt(), x)", False),
        ("def f(v, k=1): return jax.nn.leaky_relu(v) if k > 0 else v", False),
    ],
)
def test_it_is_known_whether_a_branch_not_taken_is_computed(text, skips):
    assert origin(text).skips_branches == skips


def test_a_definition_is_named_even_if_it_cannot_be_read():
    code = "def helper(v): return v\ndef act(v):\n while v: v = helper(v)"
    assert (definition_name(Source(code)), definition_name(Source("np.tanh(x)"))) == ("act", None)


def test_reading_raises_no_warning():
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert actcli.function('def f(x):\n "\\sigma"\n return 1if x else 2')(0) == 2
    assert not caught


def test_mangled_code_gives_a_function_or_a_clear_error():
    rng = random.Random(0)
    sources = [
        re.findall(r"\w+|.", code, re.DOTALL) for code in (*ON_ARRAYS, *ON_NUMBERS, TORCH, KERAS, AUTOGRAD)
    ]
    words = [word for source in sources for word in source if word.isalnum()]
    outcomes = set()
    for _ in range(400):
        tokens = list(rng.choice(sources))
        tokens[rng.choice([at for at, token in enumerate(tokens) if token.isalnum()])] = rng.choice(words)
        try:
            outcomes.add(type(actcli.function("".join(tokens))))
        except actcli.Error as error:
            outcomes.add(type(error))
    assert {actcli.Error, actcli.Function} == outcomes
