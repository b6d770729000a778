import copy
import gc
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from scipy.special import ndtr, softmax

import actcli
from actcli.data import TASK
from actcli.parallel import thread_count

GELU = actcli.function("gelu")
GRID = np.arange(24.0).reshape(2, 3, 4) / 4 - 3


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"dtype": "float64"}])
@pytest.mark.parametrize(
    "x",
    [
        *(1, 0.5, True, np.float16(2), [], np.empty((3, 0)), [[1, 2]], GRID.T, GRID[:, ::-2, 1]),
        *(GRID.astype(kind) for kind in (np.int8, np.float32, ">f8", np.longdouble, ml_dtypes.bfloat16)),
        np.broadcast_to(1.5, (2, 2)),
    ],
    ids=lambda x: "",
)
def test_any_shape_layout_and_type(x, options):
    plain, found = np.array(x, float), GELU(x, **options)
    assert (found.shape, found.dtype) == (plain.shape, np.float64)
    assert np.allclose(found, plain * ndtr(plain), rtol=1e-12, atol=0)


def test_a_number_gives_a_number():
    assert isinstance(GELU(1), float)


@pytest.mark.parametrize("threads", ["1", "3", "0", "many", "9" * 5000])
def test_a_large_array_is_split_with_the_same_results(monkeypatch, threads):
    monkeypatch.setenv("ACTCLI_THREADS", threads)
    x = np.random.default_rng(0).normal(0, 4, (TASK // 20, 50)).astype(np.float32).T
    running = threading.active_count()
    assert np.allclose(GELU(x), x * ndtr(x.astype(float)), rtol=1e-12, atol=0)
    assert np.allclose(actcli.function("softmax")(x), softmax(x.astype(float), axis=-1), rtol=1e-12, atol=0)
    assert threading.active_count() <= running and 1 <= thread_count() < 10_000


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"dtype": "float32"}, {"dtype": "float8_e4m3fn"}])
@pytest.mark.parametrize("formula", ["identity", "gelu", "log(x)/x", "x**x", "sqrt(x+abs(x))", "softmax"])
def test_the_callers_array_and_error_state_are_left_alone(formula, options):
    signalling = np.uint32([0x7F800001]).view(np.float32)
    wide = np.array([0, -1, 1e-320, 1e308, -750, np.inf, -np.inf, np.nan, 1e-50])
    for x in (wide, wide[:3], signalling):
        before = x.tobytes()
        with np.errstate(all="raise"):
            results = [actcli.function(formula)(x, derivative, **options) for derivative in (0, 1)]
            assert set(np.geterr().values()) == {"raise"}
        assert x.tobytes() == before and not any(np.shares_memory(x, result) for result in results)


def test_threads_share_a_function():
    f, x = actcli.function("x-tanh(x)"), np.geomspace(1e-30, 1e4, 40)
    calls = [{}, {"exact": True}, {"dtype": "bfloat16"}, {"derivative": 2}] * 4
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda options: f(x, **options), calls))
    assert all(np.array_equal(result, f(x, **options)) for result, options in zip(found, calls))


def test_a_used_function_can_be_copied():
    expected = GELU(GRID, dtype="float16")
    for twin in (pickle.loads(pickle.dumps(GELU)), copy.deepcopy(GELU)):
        assert twin == GELU and np.array_equal(twin(GRID, dtype="float16"), expected)


def test_calls_leave_nothing_behind():
    log = actcli.function("log")

    def blocks_after(calls):
        for _ in range(calls):
            log(-1)
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(50)
    assert blocks_after(300) < before + 100


@pytest.mark.parametrize(
    "options", [{"derivative": 3}, {"derivative": [1]}, {"dtype": "int8"}, {"inner_dtype": "float32"}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(actcli.Error):
        GELU(1, **options)
