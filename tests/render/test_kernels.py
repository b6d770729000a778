"""The code that `fit` writes is compiled, or imported, and run."""

import ctypes
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import actcli
from tests.compute.test_fit import EXACT, TYPES, no_sweep  # noqa: F401
from tests.conftest import write

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")
STRIDED = np.arange(0, 2**32, 49999, dtype=np.uint64).astype(np.uint32).view(np.float32)
STRIDED = STRIDED[np.isfinite(STRIDED)]
SPECIAL = np.array([-np.inf, np.inf, np.nan, 0], np.float32)


def compiled(path, name, *flags):
    """The function on an array, from a loop that the compiler may inline it into."""
    loop = f"void loop(int n, float *y, const float *x) {{ while (n--) y[n] = {name}(x[n]); }}"
    write("loop.c", f'#include "{path}"\n{loop}\n')
    warnings = ["-Wall", "-Wextra", "-Werror"]
    library = Path(f"{name}{len(list(Path().iterdir()))}.so").resolve()
    subprocess.run(
        ["gcc", "-O2", *warnings, *flags, "-shared", "-fPIC", "loop.c", "-o", library, "-lm"], check=True
    )

    def call(x):
        y = np.empty_like(x)
        ctypes.CDLL(str(library)).loop(len(x), y.ctypes, x.ctypes)
        return y

    return call


def same(a, b):
    return np.array_equal(a, b, equal_nan=True)


@pytest.mark.usefixtures("no_sweep")
@pytest.mark.parametrize(
    ("function", "degree", "error", "limits", "at_most"),
    [
        ("tanh", "13/6", "rel", [-1, 1, np.nan, 0], 4e-7),
        ("sigmoid", "13/6", "abs", [0, 1, np.nan, 0.5], 3e-7),
        ("gelu", "14/8", "abs", [0, np.inf, np.nan, 0], 2e-6),
        ("silu", "12/10", "abs", [0, np.inf, np.nan, 0], 4e-6),
    ],
)
def test_a_float32_kernel_is_right_everywhere(function, degree, error, limits, at_most):
    found = actcli.fit(function, degree=degree, error=error, dtype="float32")
    for path in ("kernel.c", "kernel.h", "kernel.py"):
        found.save(path)
    x = np.concatenate([STRIDED, np.linspace(-20, 20, 100_001, dtype=np.float32)])
    kernel, true = compiled("kernel.c", "kernel"), EXACT[function](x.astype(float))
    y = kernel(x)
    assert same(kernel(SPECIAL), limits) and abs(y - true).max() < at_most
    assert same(y, actcli.function(found.formula)(x, dtype="float32"))
    assert same(y, compiled("kernel.h", "kernel", "-O3", "-march=native")(x))
    in_python = runpy.run_path("kernel.py")["kernel"]
    assert same(y, in_python(x)) and same(in_python(SPECIAL), limits)
    if function in ("tanh", "sigmoid"):
        assert limits[0] <= y.min() and y.max() <= 1
    else:
        assert (y[x < 0] <= 0).all() and (y[x > 0] <= x[x > 0]).all()
    if function == "tanh":
        assert (abs(y - true) / np.spacing(abs(true).astype(np.float32))).max() < 6.88
    for path in ("kernel.c", "kernel.h", "kernel.py"):
        assert actcli.function(path)(1.5) == actcli.function(found.formula)(1.5)


def test_the_printed_figures_are_those_of_the_build():
    found = actcli.fit("tanh", degree="3/2", range=(1, 1.125), dtype="float32")
    found.save("k.c")
    x = np.arange(*np.float32([1, 1.125]).view(np.int32) + np.int32([0, 1]), dtype=np.int32).view(np.float32)
    errors = abs(compiled("k.c", "k", "-march=native")(x) - np.tanh(x.astype(float)))
    assert (errors.max(), errors.max() * 2**24) == pytest.approx((found.rounded_abs_error, found.max_ulp))


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
@pytest.mark.parametrize("shape", [{"degree": "3/2"}, {"segments": 5, "degree": 2}], ids=str)
def test_a_narrow_kernel_rounds_every_step(dtype, shape):
    found = actcli.fit("sigmoid", dtype=dtype, **shape)
    found.save("k.c")
    found.save("k.py")
    with np.errstate(invalid="ignore"):
        x = np.arange(2**16, dtype=np.uint16).view(TYPES[dtype]).astype(np.float32)
    x = x[~np.isnan(x)]
    y = compiled("k.c", "k", "-march=native")(x)
    assert abs(y - EXACT["sigmoid"](x.astype(float))).max() == pytest.approx(found.rounded_abs_error)
    assert same(y, runpy.run_path("k.py")["k"](x))
    for path in ("k.c", "k.py"):
        assert actcli.compare(path, against="sigmoid").max_abs_error == found.max_abs_error


@pytest.mark.parametrize(
    ("function", "shape"),
    [
        ("gelu", {"form": "x*sigmoid(a*x)"}),
        ("gelu", {"form": "0.5*x*(1 + tanh(sqrt(2/pi)*(x + a*x**3)))"}),
        ("gelu", {"form": "x*normal_cdf(a*x)"}),
        ("silu", {"form": "x*tanh(softplus(a*x + b))"}),
        ("sigmoid", {"form": "clip(a*x + 1/2, 0, 1)"}),
        ("tanh", {"form": "x/(a + abs(x)**b)**(1/b)"}),
        ("tanh", {"segments": 3, "degree": 0}),
    ],
    ids=str,
)
def test_any_form_becomes_code_that_holds_at_the_infinities(function, shape):
    found = actcli.fit(function, **shape, budget=0.2)
    found.save("k.c")
    found.save("k.py")
    x = np.float32([-1e38, -1e6, *np.linspace(-9, 9, 101), 1e6, 1e38])
    true = EXACT[function](x.astype(float))
    for kernel in (compiled("k.c", "k"), runpy.run_path("k.py")["k"]):
        assert abs(kernel(x) - true).max() <= found.max_abs_error + 1e-6
        assert same(kernel(SPECIAL[:3]), [round(true[0]), np.inf if true[-1] > 1 else 1, np.nan])


@pytest.mark.parametrize(
    ("stem", "name"),
    [
        ("my-tanh.v2", "my_tanh_v2"),
        ("2x", "fit_2x"),
        ("tanh", "tanh_fit"),
        ("float", "float_fit"),
        ("é", "fit"),
    ],
)
def test_the_name_is_valid_and_text_stays_in_the_comment(stem, name):
    found = actcli.fit("a */ b /* c ??/=tanh(x) # coding: ascii\n", degree=1, range=(0, 1))
    found.save(f"{stem}.c")
    found.save(f"{stem}.py")
    x = np.float32([0.5])
    expected = pytest.approx(found.parameters["p0"] + found.parameters["p1"] / 2)
    assert compiled(f"{stem}.c", name)(x)[0] == expected == runpy.run_path(f"{stem}.py")[name](x)[0]


def test_the_comment_has_the_command_that_writes_the_file_again(run):
    arguments = ["elu", "--form", "a*x + b", "--range", "-1", "0.5", "--set", "alpha=2", "-o", "k.c"]
    assert run("fit", *arguments).status == 0
    text = Path("k.c").read_text()
    assert "actcli fit elu --form 'a*x + b' --range -1 0.5 --set alpha=2 -o k.c" in text
    assert "largest absolute error" in text
