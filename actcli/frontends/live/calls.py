"""Find out by trial which inputs a callable takes, and along which axes its channels lie."""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np

from actcli.formula.floats.formats import FORMATS
from actcli.frontends.live.state import Snapshot

Shape = tuple[int, ...]
_PLAIN_SHAPES: tuple[Shape, ...] = ((), (2,), (2, 2), (2, 2, 2))  # after the batch axis
_MOST_SIZES = 6  # of a module's tensors, that are tried as its number of channels
_MOST_CHANNELS = 100_000


class Layout(NamedTuple):
    """The shape of an input, after a first axis of any length: the batch."""

    shape: Shape = ()
    channel_axes: tuple[int, ...] = ()  # the places in `shape` that must have just that length

    @property
    def channels(self) -> int:
        return math.prod(self.shape[axis] for axis in self.channel_axes)

    def spread(self, x: np.ndarray) -> np.ndarray:
        """An input that gives every channel all of x, whose length must be a multiple of 16."""
        other = [1 if axis in self.channel_axes else size for axis, size in enumerate(self.shape)]
        filled = x.reshape(-1, *other)
        return np.broadcast_to(filled, (len(filled), *self.shape)).copy()

    def by_channel(self, array: np.ndarray) -> np.ndarray:
        """With a row for each channel."""
        axes = [axis + 1 for axis in self.channel_axes]
        return np.moveaxis(array, axes, range(len(axes))).reshape(self.channels, -1)


class Outputs(NamedTuple):
    values: np.ndarray  # in float64
    format: str  # the name of the type that they came in


class Caller(NamedTuple):
    """A way of calling some code that works. Each call is undone."""

    code: Callable[[Any], Any]
    state: Snapshot
    dtype: str = "float64"  # of the inputs
    takes_tensors: bool = False
    takes_arrays: bool = True  # or else one number at a time
    with_autograd: bool = False  # as in training, which a hook may count on
    layout: Layout = Layout()

    def __call__(self, x: np.ndarray) -> Outputs:
        """Raises what the code raises. But a single number that it rejects only gives NaN."""
        with self.state.undone():
            return self.without_undoing(x)

    def without_undoing(self, x: np.ndarray) -> Outputs:
        with self.grad_mode():
            return _outputs(self.code(self.input(x))) if self.takes_arrays else self._one_at_a_time(x)

    @contextmanager
    def grad_mode(self) -> Iterator[None]:
        if self.takes_tensors:
            torch = sys.modules["torch"]
            with torch.inference_mode(False), torch.set_grad_enabled(self.with_autograd):
                yield
        else:
            yield

    def _one_at_a_time(self, x: np.ndarray) -> Outputs:
        found = [self._one(number) for number in x.flat]
        formats = [output.format for output in found if output.format.startswith(("float", "bfloat"))]
        return Outputs(np.reshape([output.values for output in found], x.shape), min(formats or ["float64"]))

    def _one(self, number: float) -> Outputs:
        with suppress(Exception):
            return _outputs(self.code(self.input(np.array(number)) if self.takes_tensors else float(number)))
        return Outputs(np.array(math.nan), "")

    def input(self, x: np.ndarray) -> Any:
        """A copy, since the code may work in place."""
        if not self.takes_tensors:
            return x.astype(self.dtype)
        torch = sys.modules["torch"]
        devices = [held.device for held in self.state.arrays if isinstance(held, torch.Tensor) and held.ndim]
        leaf = torch.tensor(x).to(devices[0] if devices else "cpu", getattr(torch, self.dtype))
        return leaf.requires_grad_(self.with_autograd).clone()

    def keeps_shape(self, shape: Shape) -> bool:
        with suppress(Exception, SystemExit):
            y = self(np.linspace(-2.75, 3.25, math.prod(shape)).reshape(shape)).values
            return y.shape == shape and (self.takes_arrays or not np.isnan(y).all())
        return False


def _outputs(result: Any) -> Outputs:
    result = first_result(result)
    format = type_name(result)
    if hasattr(result, "detach") and not result.is_complex():
        result = result.detach().cpu().double()
    return Outputs(np.asarray(result).astype(np.float64, casting="same_kind"), format)


def first_result(result: Any) -> Any:
    """Of several, as the reader takes it."""
    return result[0] if isinstance(result, tuple | list) and result else result


def type_name(array: object) -> str:
    """Such as float32, whichever library the array is from."""
    dtype = getattr(array, "dtype", "float64")
    return str(getattr(dtype, "name", dtype)).rpartition(".")[2]


def array_caller(code: Callable[[Any], Any], state: Snapshot) -> Caller | None:
    """For code that takes numpy arrays, or else Python's numbers."""
    if state.is_lazy:
        return None
    on_arrays = Caller(code, state)
    callers = (on_arrays, on_arrays._replace(dtype="float32"), on_arrays._replace(takes_arrays=False))
    return next((caller for caller in callers if caller.keeps_shape((7,))), None)


def tensor_caller(code: Callable[[Any], Any], state: Snapshot) -> Caller | None:
    """For code that takes tensors: of float64 if it can, since that shows the most, or of its own format."""
    if state.is_lazy:
        return None
    held = [name for name in map(type_name, state.arrays) if name in FORMATS]
    callers = [
        Caller(code, state, dtype, takes_tensors=True, with_autograd=with_autograd)
        for dtype in dict.fromkeys(["float64", *held, "float32"])
        for with_autograd in (True, False)
    ]
    for shape in dict.fromkeys(_shapes(callers[1])):
        for caller in callers:
            if caller.keeps_shape((3, *shape)) and caller.keeps_shape((4, *shape)):
                return caller._replace(layout=Layout(shape, _fixed_axes(caller, shape)))
    one_at_a_time = callers[1]._replace(takes_arrays=False)
    return one_at_a_time if one_at_a_time.keeps_shape((7,)) else None


def _shapes(caller: Caller) -> Iterator[Shape]:
    """Those to try, after the batch axis. No axis has length 1, which would hide a sum along it."""
    yield from _PLAIN_SHAPES
    held = [tuple(array.shape) for array in caller.state.arrays]
    with suppress(Exception, SystemExit):  # broadcasting shows the shape of constants that it makes itself
        held.insert(0, caller(np.ones(1)).values.shape)
    lengths = [tuple(size for size in shape if size > 1) for shape in held]
    sizes = [(size,) for shape in lengths for size in shape]
    fitting = [shape for shape in dict.fromkeys(sizes + lengths) if 1 < math.prod(shape) <= _MOST_CHANNELS]
    for channels in fitting[:_MOST_SIZES]:
        for others in _PLAIN_SHAPES:
            yield from ((*channels, *others), (*others, *channels))


def _fixed_axes(caller: Caller, shape: Shape) -> tuple[int, ...]:
    def longer(axis: int) -> Shape:
        return (3, *shape[:axis], shape[axis] + 1, *shape[axis + 1 :])

    return tuple(axis for axis in range(len(shape)) if not caller.keeps_shape(longer(axis)))
