"""A Python callable as a kernel. It is given numpy arrays, or tensors if it is PyTorch's."""

import inspect
import pickle
import sys
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from typing import Any

import numpy as np

from actcli.data import Kernel
from actcli.errors import Error, excerpt
from actcli.formula.floats.formats import Format
from actcli.frontends.live.state import Snapshot
from actcli.running.imported import raised

Code = Callable[..., Any]
_NUMBERS = "a number"  # the last resort, for code that uses `math` or `if`
Way = Callable[[np.ndarray], Any]  # of calling the code on an array


def python_kernel(label: str, code: Code, dtype: Format, is_named: bool) -> Kernel:
    """Whether the code takes arrays or tensors shows on its first call.

    Args:
        label: for messages.
        code: a function or layer of one input. A layer of PyTorch's is left as it was.
        dtype: the format of the tensors that it gets.
        is_named: it was asked for with `run`, so its arrays have that format too, and not float32.
    """
    ways = _ways(code, dtype, is_named)
    one_at_a_time = threading.Lock()
    state = Snapshot(code) if is_layer(code) else None

    def outputs(x: np.ndarray) -> np.ndarray:
        return outputs_of(label, _first_that_works(label, ways, x), x.shape)

    def call(x: np.ndarray) -> np.ndarray:
        quiet: AbstractContextManager = redirect_stdout(sys.stderr) if is_named else nullcontext()
        with one_at_a_time, state.undone(is_compiled=True) if state else quiet, np.errstate(all="ignore"):
            before, y = _random_state(), outputs(x)
            if _random_state() != before and not np.array_equal(y, outputs(x), equal_nan=True):
                raise Error(
                    f"{excerpt(label)} is random: two calls on the same inputs give different outputs.",
                    "Take a layer out of training with eval(), or remove the noise.",
                )
            return y

    return Kernel(label, call, description=versions())


def _random_state() -> list[bytes]:
    """Of the global generators that are loaded."""
    states = []
    if torch := sys.modules.get("torch"):
        states.append(torch.get_rng_state().numpy().tobytes())
    if random := sys.modules.get("numpy.random"):
        states.append(pickle.dumps(random.get_state(legacy=False)))
    return states


def versions() -> str:
    """Of Python and of the numerical libraries that are loaded."""
    loaded = [sys.modules[name] for name in ("numpy", "torch", "jax", "tensorflow") if name in sys.modules]
    libraries = [f"{module.__name__} {getattr(module, '__version__', '')}".strip() for module in loaded]
    return ", ".join([f"Python {sys.version.split()[0]}", *libraries])


def _ways(code: Code, dtype: Format, is_named: bool) -> dict[str, Way]:
    """How to call the code, with the likelier way first."""

    def on_array(x: np.ndarray) -> Any:
        # A copy, which the kernel may overwrite.
        return code(x.astype(_numpy_type(dtype) if is_named else np.float32))

    def on_tensor(x: np.ndarray) -> Any:
        from actcli.running.tensors import call_on_tensor

        return call_on_tensor(code, x, dtype)

    def on_numbers(x: np.ndarray) -> Any:
        return np.reshape([code(value) for value in x.astype(_numpy_type(dtype)).flat], x.shape)

    ways: dict[str, Way] = {"an array": on_array}
    if "torch" in sys.modules:
        if belongs_to_torch(code):
            return {"a tensor": on_tensor}
        is_likelier = is_named and uses_torch(code)
        ways = {"a tensor": on_tensor, **ways} if is_likelier else {**ways, "a tensor": on_tensor}
    return {**ways, _NUMBERS: on_numbers} if is_named else ways


def _first_that_works(label: str, ways: dict[str, Way], x: np.ndarray) -> Any:
    """The result. The way that gave it is the only one left in `ways`."""
    failures: dict[str, BaseException] = {}
    for kind, way in list(ways.items()):
        try:
            result = way(x)
        except (Exception, SystemExit) as error:
            failures[kind] = error
        else:
            ways.clear()
            ways[kind] = way
            return result
    if len(failures) > 1:
        failures.pop(_NUMBERS, None)
    by_message = {raised(error): kind for kind, error in reversed(failures.items())}
    causes = [f"on {kind} it {message}" for message, kind in reversed(by_message.items())]
    raise Error(
        f"{label}: {', and '.join(causes)}.",
        "It must take a whole array, and return an output for each input.",
    ) from next(iter(failures.values()))


def is_layer(code: object) -> bool:
    """A module of PyTorch's, or its method."""
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(getattr(code, "__self__", code), torch.nn.Module)


def belongs_to_torch(code: Code) -> bool:
    """A layer, a function of PyTorch's own, or the `apply` of an autograd.Function."""
    code = inspect.unwrap(getattr(code, "func", code))
    return is_layer(code) or str(getattr(code, "__module__", "")).partition(".")[0] == "torch"


def uses_torch(code: Code) -> bool:
    """Whether it names something of PyTorch's, or its file imports PyTorch and not numpy."""
    function = inspect.unwrap(getattr(code, "func", code))
    known = getattr(function, "__globals__", {})
    homes = {
        name: (value.__name__ if inspect.ismodule(value) else str(getattr(value, "__module__", "")))
        for name, value in known.items()
    }
    libraries = {name: home.partition(".")[0] for name, home in homes.items()}
    named = {libraries.get(name) for name in getattr(getattr(function, "__code__", None), "co_names", ())}
    is_annotated = "Tensor" in str(getattr(function, "__annotations__", ""))
    is_torch_file = "torch" in libraries.values() and "numpy" not in libraries.values()
    return belongs_to_torch(code) or "torch" in named or is_annotated or is_torch_file


def _numpy_type(dtype: Format) -> Any:
    if hasattr(np, dtype.name):
        return np.dtype(dtype.name)
    import ml_dtypes

    return getattr(ml_dtypes, dtype.name)


def outputs_of(label: str, result: Any, shape: tuple[int, ...]) -> np.ndarray:
    """What the code returned, as floats of the input's shape."""
    if hasattr(result, "detach") and not result.is_complex():
        result = result.detach().cpu()
        result = result if result.element_size() >= 4 else result.float()  # numpy has no bfloat16
    try:
        y = np.asarray(result)
    except (ValueError, TypeError, RuntimeError):
        y = np.asarray(None)
    if not np.can_cast(y.dtype, np.longdouble) or np.ma.is_masked(result):
        raise Error(
            f"{excerpt(label)} returned {type(result).__name__}, which is not an array of real numbers.",
            "Return an output for each input.",
        )
    if y.ndim == 0 and shape == (1,):  # `math` takes an array of one value for that value
        y = y.reshape(shape)
    if y.shape != shape:
        raise Error(
            f"{excerpt(label)} gave an array of shape {y.shape} for one of shape {shape}.",
            "Return an output for each input.",
        )
    return y.astype(np.float32 if y.dtype == np.float32 else np.float64)
