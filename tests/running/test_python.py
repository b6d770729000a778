"""Python under --run, and live callables as kernels."""

import os
import sys
from pathlib import Path

import mpmath
import numpy as np
import pytest

import actcli
from tests.conftest import DATA, spawn, write

LAYERS = """
import numpy as np
print("loading")
class Scaled:
    def __init__(self, scale=2):
        self.scale = scale
    def __call__(self, x):
        return self.scale * x
def shifted(x, by):
    return x + by
def width(x):
    return np.full(x.shape, x.dtype.itemsize)
def raises(x):
    raise ValueError("too large")
def exits(x):
    raise SystemExit(0)
def short(x):
    return x[:-1]
def nothing(x):
    x += 1
class Power:
    def __init__(self):
        self.exponent = 2
    def slope(self, x, factor=1):
        return factor * self.exponent * x ** (self.exponent - 1)
def last(slope, x):
    return slope * x
def one_number(x):
    return x if x > 0 else 0
def late(x):
    import neighbour
    return neighbour.SCALE * x
"""


@pytest.fixture(autouse=True)
def _layers(_scratch):
    write("layers.py", LAYERS)


def test_numpy_promotes_as_it_really_does(run):
    x = np.float16(-3.8828125)
    expected = 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    outcome = run("eval", DATA / "inputs" / "numpy_gelu.py", "--run", "--dtype", "float16", "--x", x)
    assert outcome.column("gelu") == [expected] and expected < -1e-4


def test_a_class_or_a_function_takes_its_settings(run):
    outcome = run("eval", "layers.py:Scaled", "layers.py:shifted", "--run", "--x", 1, "--set", "by=1/4,2")
    assert list(outcome.rows[0].items())[1:] == [
        ("Scaled", "2.0"),
        ("shifted[by=1/4]", "1.25"),
        ("shifted[by=2]", "3.0"),
    ]
    assert run("eval", "layers.py:Scaled", "--run", "--x", 1, "--set", "scale=3").column("Scaled") == [3]
    assert "--set by=1" in run("eval", "layers.py:shifted", "--run").err
    assert "no function uses" in run("eval", "layers.py:Scaled", "--run", "--set", "other=1").err
    assert not Path("__pycache__").exists()


@pytest.mark.parametrize(
    ("code", "settings", "value"),
    [
        ("layers.py:Power.slope", [], 6),
        ("layers.py:Power.slope", ["exponent=3", "factor=sqrt(4)"], 54),
        ("layers.py:last", ["slope=2"], 6),
        ("layers.py:one_number", [], 3),
        ("math.floor(x)", [], 3),
        ("layers.py:late", [], 15),
        ("self.scale*np.abs(v)", ["scale=2"], 6),
        ("np.poly1d([a, 1])", ["a=2"], 7),
    ],
)
def test_code_is_called_as_it_is_written(run, monkeypatch, code, settings, value):
    monkeypatch.setattr(sys, "path", list(sys.path))
    write("neighbour.py", "SCALE = 5")
    outcome = run("eval", f"f={code}", "--run", "--x", 3, *(f"--set={setting}" for setting in settings))
    assert outcome.column("f") == [value]


def test_a_setting_reaches_a_modules_parameter(run):
    pytest.importorskip("torch")
    assert run("eval", "f=nn.PReLU()", "--run", "--x", -2, "--set", "weight=1.5").column("f") == [-3]
    layer = (
        "class Scale(nn.Module):\n"
        "    def __init__(self, a):\n"
        "        super().__init__()\n"
        "        self.a = nn.Parameter(torch.tensor(a))\n"
        "    def forward(self, x, b=0):\n"
        "        return self.a * x + b"
    )
    assert run("eval", layer, "--run", "--x", 3, "--set", "a=2", "--set", "b=1").column("Scale") == [7]


@pytest.mark.parametrize(("dtype", "size"), [("float16", 2), ("bfloat16", 2), ("float32", 4), ("float64", 8)])
def test_named_code_gets_arrays_of_the_format(run, dtype, size):
    assert run("eval", "layers.py:width", "--run", "--dtype", dtype, "--x", 1).column("width") == [size]


@pytest.mark.parametrize(
    "text",
    ["np.tanh", "np.tanh(x)", "lambda v: np.tanh(v)", "def f(v):\n  return np.tanh(v)", "t = np.tanh(x); t"],
)
def test_pasted_text_is_run(run, text):
    outcome = run("eval", f"f={text}", "--run", "--x", 0.5)
    assert outcome.column("f") == [np.tanh(np.float32(0.5))] and "Run with Python" in outcome.err


def test_a_file_in_a_package_can_import_its_neighbours(run, monkeypatch):
    monkeypatch.setattr(sys, "modules", sys.modules)
    os.mkdir("nets")
    write("nets/__init__.py", "")
    write("nets/constants.py", "SCALE = 5")
    write("nets/acts.py", "from .constants import SCALE\ndef act(x):\n    return SCALE * x")
    assert run("eval", "nets/acts.py:act", "--run", "--x", 1).column("act") == [5]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("raises", "ValueError: too large (layers.py, line 14)"),
        ("exits", "SystemExit"),
        ("short", "shape"),
        ("nothing", "NoneType"),
        ("absent", "absent"),
    ],
)
def test_a_broken_kernel_is_an_error(run, name, words):
    outcome = run("compare", f"layers.py:{name}", "--run", "--against", "x", "--dtype", "float16")
    assert (outcome.status, outcome.out) == (2, "") and words in outcome.err


@pytest.mark.parametrize(("ending", "words"), [("os._exit(0)", "status 0"), ("os.abort()", "crashed")])
def test_python_that_takes_the_process_down_passes_no_gate(ending, words):
    write("k.py", f"import os\ndef k(x):\n    {ending}")
    outcome = spawn("compare", "k.py:k", "--run", "--against", "x", "--max-ulp", 1)
    assert outcome.status == 2 and words in outcome.err


def test_a_function_of_a_whole_vector_is_not_swept(run):
    softmax = "f=np.exp(x - x.max())/np.exp(x - x.max()).sum()"
    assert run("check-monotonic", softmax, "--run", "--dtype", "float16").is_refusal("not elementwise")
    assert run("eval", softmax, "--run", "--x", "1,1").column("f") == [0.5, 0.5]


def test_a_file_is_not_imported_without_run(run):
    write("k.py", "open('ran', 'w').close()\ndef k(x):\n    return 2 * x")
    write("a.yaml", "activations: ['k.py:k']\ndata: [{x: [1]}]")
    for arguments in (["k.py:k"], ["a.yaml", "--run"]):
        run("eval", *arguments)
    assert not Path("ran").exists()


def test_two_lambdas_are_told_apart():
    found = actcli.compare(lambda x: x, lambda x: 2 * x, against="x", dtype="float16", range=(0, 1))
    assert len({record.function for record in found}) == 2
    assert [record.max_abs_error for record in found] == [0, 1]
    labelled = actcli.compare({"one": lambda x: x, "two": "2*x"}, against="x", dtype="float16", range=(0, 1))
    assert {record.function: record.max_abs_error for record in labelled} == {"one": 0, "two": 1}


def test_torch_code_gets_tensors_of_the_format():
    torch = pytest.importorskip("torch")
    x = torch.arange(1, 3 << 7, dtype=torch.int16).add(0x3F00).view(torch.bfloat16).neg()
    outputs = torch.nn.functional.gelu(x).tolist()
    expected = max(abs(y - value * mpmath.ncdf(value)) for value, y in zip(x.tolist(), outputs))
    kernels = (torch.nn.GELU(), torch.nn.functional.gelu, lambda v: torch.nn.functional.gelu(v))
    for kernel in kernels:
        found = actcli.compare(kernel, against="gelu", dtype=torch.bfloat16, range=(x[-1], x[0]))
        assert (found.basis, found.max_abs_error) == ("exhaustive", pytest.approx(float(expected), rel=1e-12))


def test_a_module_is_left_as_it_was():
    torch = pytest.importorskip("torch")
    layer = torch.nn.PReLU()
    assert actcli.check_monotonic(layer, dtype="bfloat16").verdict == "non-decreasing"
    assert layer.weight.dtype == torch.float32 and layer.weight.grad is None and layer.training


def test_what_a_module_records_is_put_back():
    torch = pytest.importorskip("torch")

    class Counting(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.calls = 0
            self.register_buffer("count", torch.tensor(0))

        def forward(self, x):
            self.calls += 1
            self.count += 1
            return x.relu()

    layer, seen = Counting(), []
    layer.register_forward_hook(lambda *_: seen.append(1))
    actcli.compare(layer, against="relu", dtype="bfloat16").require(max_ulp=0)
    assert (layer.calls, layer.count.item(), seen) == (0, 0, [])


def test_no_gate_passes_on_a_layer_that_is_random_or_not_elementwise():
    torch = pytest.importorskip("torch")
    state = torch.get_rng_state()
    for layer, words in ((torch.nn.RReLU(), "is random"), (torch.nn.Softmax(-1), "not elementwise")):
        with pytest.raises(actcli.Error, match=words):
            actcli.check_monotonic(layer, dtype="bfloat16")
    assert torch.equal(state, torch.get_rng_state())
    assert actcli.check_monotonic(torch.nn.RReLU().eval(), dtype="bfloat16").basis == "exhaustive"
    with pytest.raises(actcli.Error, match="is random"):
        actcli.check_monotonic(lambda x: x + np.random.rand(), dtype="float16")


def test_a_frameworks_rounding_is_measured(run):
    torch = pytest.importorskip("torch")
    x = torch.tensor([0.02], dtype=torch.float16)
    outcome = run("eval", "f=F.tanhshrink", "--run", "--dtype", "float16", "--x", x.item())
    assert outcome.column("f") == (x - x.tanh()).tolist()
    gated = run(
        "compare", "F.tanhshrink", "--run", "--dtype", "float16", "--against", "tanhshrink", "--max-ulp", 1
    )
    assert gated.status == 1
