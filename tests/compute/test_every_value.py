import numpy as np
import pytest

import actcli
from actcli.compute.monotonic.flat_blocks import flat_blocks, linear_blocks
from actcli.compute.values import Precision, kernel
from actcli.formula.floats.formats import FORMATS

FORMULAS = [
    "sigmoid", "gelu", "tanh(x)-x", "x/(1+abs(x))", "1/(1+exp(-x))", "x*(1+tanh(x))/2", "floor(x)*0.25",
    "sin(x)", "x*x-4*x", "1/x", "0*x", "where(x>1,1,x)", "where(abs(x-3)<0.01,0,1)", "min(x**2,9)",
    "exp(x)-exp(x)", "log(x)*0", "(x+1000)-x", "gaussian(x-5)", "1/(0*x)", "x**-2",
]  # fmt: skip


@pytest.mark.parametrize("formula", FORMULAS)
@pytest.mark.parametrize("length", [8, 200])
def test_a_block_that_is_called_flat_is_flat(formula, length):
    dtype, function = FORMATS["float16"], actcli.function(formula).definition
    x = dtype.block(-31_600, 31_600).reshape(-1, length)
    y = kernel(function, Precision(dtype))(x.ravel()).reshape(x.shape)
    flat = y[flat_blocks(function, Precision(dtype), x[:, 0], x[:, -1])]
    assert np.array_equal(flat, np.broadcast_to(flat[:, :1], flat.shape), equal_nan=True)
    assert formula != "sigmoid" or len(flat) > len(y) / 2


SCALING = [
    "x*(1+x*x)/(1+x*x/3)", "x+x*x*x", "x-x*x*0.3", "x/4", "x*0.5*2", "-x*8", "where(x>2,x/2,x)",
    "x*sigmoid(x)", "x+1", "(x+1e-3)*2", "x*(2+x)", "x*x/x",
]  # fmt: skip


@pytest.mark.parametrize("formula", SCALING)
@pytest.mark.parametrize("length", [8, 200])
def test_a_block_that_is_called_linear_is_flat_or_scales_x_exactly(formula, length):
    dtype, function = FORMATS["float16"], actcli.function(formula).definition
    x = dtype.block(-31_600, 31_600).reshape(-1, length)
    y = kernel(function, Precision(dtype))(x.ravel()).reshape(x.shape)
    arguments = function, Precision(dtype), x[:, 0], x[:, -1]
    scales = linear_blocks(*arguments) & ~flat_blocks(*arguments)
    x, y = x[scales], y[scales]
    assert np.array_equal(y, x * (y[:, -1:] / x[:, -1:]))
    assert scales.any() or formula == "x*x/x"


def test_skipping_changes_no_count():
    first, last = np.array([3, 18], np.float32).view(np.uint32)
    x = np.arange(first, last + 1, dtype=np.uint32).view(np.float32)
    steps = np.diff(np.minimum(x * np.float32(0.3), np.float32(1.5)))
    found = actcli.check_monotonic("min(x*0.3,1.5)", dtype="float32", range=(3, 18))
    assert (found.n, found.rises, found.falls, found.ties) == (
        len(x),
        (steps > 0).sum(),
        0,
        (steps == 0).sum(),
    )


def test_a_callable_is_run_as_a_kernel():
    seen = []

    def dented(x):
        seen.append(x.copy())
        return np.where(x == 1.5, 0, x)

    found = actcli.check_monotonic(dented, dtype="bfloat16")
    assert (found.function, found.verdict, found.basis) == ("dented", "non-monotonic", "exhaustive")
    assert len(np.unique(np.concatenate(seen))) == 2**16 - 2 * 2**7 - 1 and seen[0].dtype == np.float32
