"""The short cuts of a float32 sweep change no figure."""

import threading
from fractions import Fraction

import mpmath as mp
import numpy as np
import pytest

import actcli
from actcli import parallel
from actcli.compute.compare import comparison, reference
from actcli.compute.compare.binades import ExactLine
from actcli.compute.monotonic.every_value import check_every_value
from actcli.compute.values import Precision
from actcli.data import Kernel
from actcli.formula.floats.exact import exact_values
from actcli.formula.floats.formats import FLOAT32

f32 = np.float32


def around(centre, reach=150_000):
    rank = FLOAT32.rank(float(f32(centre)))
    return FLOAT32.block(rank - reach, rank + reach)


def swept(kernel, against, x):
    return actcli.compare(kernel, against=against, dtype="float32", range=(float(x[0]), float(x[-1])))


def softshrink(x):
    return np.copysign(np.maximum(abs(x) - f32(0.5), 0), x)


@pytest.mark.parametrize(
    ("kernel", "against", "true", "centre"),
    [
        (np.tanh, "tanh", np.tanh, 0.5493),  # where the true value passes 1/2, and its ULP changes
        (np.sin, "sin", np.sin, 3e6),
        (lambda x: x * f32(0.01), "x/100", lambda x: x / 100, -2),
        (lambda x: 1 / (1 + np.exp(-x)), "sigmoid", lambda x: 1 / (1 + np.exp(-x)), -88),
        (lambda x: x * (1 + np.tanh(x)), "x*(1+tanh(x))", lambda x: 2 * x / (1 + np.exp(-2 * x)), -10),
        (softshrink, "softshrink", lambda x: x - 0.5, 2.0**23),
    ],
)
def test_a_kernels_figures_are_those_of_a_plain_loop(kernel, against, true, centre):
    x = around(centre)
    with np.errstate(over="ignore"):
        y, found = kernel(x), swept(kernel, against, x)
    exact = true(x.astype(np.longdouble))
    errors = abs(y - exact)
    ulps = errors / np.ldexp(1.0, np.maximum(np.frexp(exact)[1] - 24, -149))
    expected = [float(sizes.max()) for sizes in (errors, errors / abs(exact), ulps)]
    assert [found.max_abs_error, found.max_rel_error, found.max_ulp] == pytest.approx(
        expected, rel=1e-8, abs=0
    )
    assert found.unproved == ()


@pytest.mark.parametrize(
    ("kernel", "against", "centre"),
    [
        (softshrink, "softshrink", 1.1),
        (softshrink, "softshrink", 0.5),
        (lambda x: x - np.floor(x), "x%1", 300),
        (lambda x: x / 2, "gelu_tanh", 2.0**-100),
        (lambda x: x - 1, "tanhshrink", 40),
        (np.ones_like, "tanh", 40),
    ],
)
def test_errors_too_small_for_float64_need_little_of_arb_and_hide_no_wrong_output(
    monkeypatch, kernel, against, centre
):
    x, in_arb, counts = around(centre), reference._in_arb, []
    monkeypatch.setattr(reference, "_in_arb", lambda *args: counts.append(len(args[1])) or in_arb(*args))
    assert swept(kernel, against, x).max_ulp < 1e-9 and sum(counts) < len(x) / 30
    wrong = x[223_457]
    found = swept(lambda x: np.where(x == wrong, kernel(x) * f32(1.001), kernel(x)), against, x)
    assert found.ulp_at == wrong and found.max_rel_error == pytest.approx(0.001, rel=1e-3)


def test_a_tiny_error_has_all_its_digits():
    x = around(2.0**-100)
    found = swept(lambda x: x / 2, "gelu_tanh", x)
    assert found.max_abs_error == pytest.approx(float(x[-1]) ** 2 / mp.sqrt(2 * mp.pi), rel=1e-12, abs=0)


def test_only_the_right_infinity_matches_a_reference_that_overflows_float32():
    x = around(100)
    assert swept(lambda x: np.full_like(x, np.inf), "exp", x).nonfinite == 0
    assert swept(lambda x: np.where(x == 100, -np.inf, np.inf), "exp", x).nonfinite == 1
    assert swept(lambda x: np.where(x == f32(100.001), np.inf, x), "x", x).nonfinite == 1


def test_a_line_is_exact_or_none():
    x = around(1.5, 50)
    assert ExactLine.of(x, x - f32(0.5)) == (1, -0.5) and ExactLine.of(x, -x / 4) == (-0.25, 0)
    assert ExactLine.of(x, x * 3) is ExactLine.of(x, x + 3) is None
    assert ExactLine.of(x, np.where(x == 1.5, 0, x)) is None


@pytest.mark.parametrize(
    ("formula", "exact"),
    [
        ("x-0.1", lambda x: x - Fraction(0.1)),
        ("x*x*x", lambda x: x**3),
        ("x/3", lambda x: x / 3),
        ("x*2**-1000*2**-70", lambda x: x / 2**1070),
        ("where(x>1,x-floor(x),1/x)", lambda x: x % 1 if x > 1 else 1 / x),
    ],
)
def test_a_value_that_is_called_exact_is_exact(formula, exact):
    x = np.concatenate([np.arange(1, 40) / 8, np.random.default_rng(0).uniform(0.01, 5, 200), [2.0**200]])
    values = exact_values(actcli.function(formula).definition.tree, x)
    known = ~np.isnan(values)
    assert 0 < known.sum() < len(x)
    assert all(Fraction(y) == exact(Fraction(at)) for at, y in zip(x[known], values[known]))


@pytest.mark.parametrize("thread_safe", [False, True])
def test_only_a_thread_safe_kernel_is_called_from_workers(monkeypatch, thread_safe):
    monkeypatch.setenv("ACTCLI_THREADS", "2")
    threads, x = set(), around(2, 600_000)
    kernel = Kernel("k", lambda x: threads.add(threading.current_thread()) or x, thread_safe)
    span = Fraction(float(x[0])), Fraction(float(x[-1]))
    true = reference.Reference(actcli.function("x").definition, 0, Precision(FLOAT32))
    for run in (
        lambda: comparison.at_every_value(kernel, true, span),
        lambda: check_every_value(kernel, Precision(FLOAT32), span, 0),
    ):
        threads.clear()
        run()
        assert bool(threads - {threading.current_thread()}) == thread_safe


def test_progress_is_that_of_the_outermost_pass_and_ends_with_it():
    def work(_):
        list(parallel.in_order(abs, range(3), threaded=False))
        return parallel.Progress.share

    assert list(parallel.in_order(work, range(4), threaded=False)) == [0, 0.25, 0.5, 0.75]
    with pytest.raises(ZeroDivisionError):
        list(parallel.in_order(lambda n: 1 / (n - 2), range(4)))
    assert parallel.Progress.share is None
