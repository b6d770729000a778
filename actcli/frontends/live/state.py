"""Call the user's code, and then put back all that the call changed.

What a call can change is found by following references from the callable: its attributes, hooks and
closures, and the globals that its code names. What it writes to a file cannot be taken back.
"""

import functools
import inspect
import io
import random
import sys
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# The nearest objects come first, so these only leave out the far parts of something like a whole model.
_MOST_OBJECTS = 100_000
_MOST_VALUES = 10_000_000
_LIBRARIES = {"torch", "numpy", "scipy", "jax", "jaxlib", "tensorflow", "keras", "mlx", "IPython", "_pytest"}
_LIBRARIES |= sys.stdlib_module_names - {"__main__", "argparse", "collections", "functools", "queue", "types"}
_ABSENT = object()
_one_at_a_time = threading.RLock()  # the random states and sys.stdout belong to the whole process


class Snapshot:
    """The state that a callable can reach, as it is now.

    >>> seen = []
    >>> def noisy(x):
    ...     seen.append(x)
    >>> with Snapshot(noisy).undone():
    ...     noisy(1)
    >>> seen
    []

    Attributes:
        arrays: the tensors and numpy arrays that it holds.
        modules: its PyTorch modules.
        uses_torch: whether it holds or names anything of PyTorch's.
        words: the names and constants in its code.
    """

    def __init__(self, code: object) -> None:
        self.arrays: list[Any] = []
        self.modules: list[Any] = []
        self.uses_torch = False
        self.words: set[object] = set()
        self._torch: Any = sys.modules.get("torch")
        self._undo: list[Callable[[], object]] = []
        self._values_left = _MOST_VALUES
        self._walk([code])
        if self.modules:
            self._walk(global_hooks().values())

    @property
    def is_lazy(self) -> bool:
        """Whether a first call would create parameters, which cannot be undone."""
        return bool(self._torch) and any(map(self._torch.nn.parameter.is_lazy, self.arrays))

    @contextmanager
    def undone(self, is_compiled: bool = False) -> Iterator[None]:
        """Calls in this block print nothing, and leave no trace in the state.

        Args:
            is_compiled: run compiled modules as they are. By default their own steps run, one by one.
        """
        with _one_at_a_time, ExitStack() as stack:
            stack.callback(self._restore)
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state(legacy=False))
            stack.enter_context(redirect_stdout(io.StringIO()))
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            stack.enter_context(np.errstate(all="ignore"))
            if torch := self._torch:
                gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
                stack.enter_context(torch.random.fork_rng(devices=gpus))
            if torch and not is_compiled:
                stack.enter_context(torch.jit.optimized_execution(False))
                if "torch._dynamo" in sys.modules:
                    stack.enter_context(torch.compiler.set_stance("force_eager"))
            yield

    def _restore(self) -> None:
        for undo in self._undo:
            undo()

    def _walk(self, roots: Iterable[object]) -> None:
        waiting, seen = deque(roots), dict[int, object]()  # an object is kept, so that its id stays its own
        while waiting and len(seen) < _MOST_OBJECTS:
            thing = waiting.popleft()
            if id(thing) not in seen and not isinstance(thing, str | int | float):
                seen[id(thing)] = thing
                self.uses_torch |= _library(thing) == "torch"
                waiting.extend(self._save(thing))

    def _save(self, thing: Any) -> Iterable[object]:
        """Note how to put one object back, and give those that it refers to."""
        if isinstance(thing, dict | list | set | deque):
            self._undo.append(functools.partial(_refill, thing, _contents(thing)))
        if isinstance(thing, dict):
            return list(thing.values())
        if isinstance(thing, list | set | deque | tuple):
            return thing
        if isinstance(thing, FunctionType):
            return self._save_function(thing)
        if inspect.isroutine(thing) or isinstance(thing, property | functools.partial):
            links = ("__func__", "__self__", "fget", "func", "args", "keywords")
            return [getattr(thing, link, None) for link in links]
        if self._save_numbers(thing):
            return ()
        return self._save_attributes(thing)

    def _save_function(self, function: FunctionType) -> Iterator[object]:
        yield from (function.__defaults__, function.__kwdefaults__, vars(function))
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                self._undo.append(functools.partial(setattr, cell, "cell_contents", cell.cell_contents))
                yield cell.cell_contents
        if _library(function) not in _LIBRARIES:
            self.words.update(function.__code__.co_names, function.__code__.co_consts)
            for name in _global_names(function.__code__):
                value = function.__globals__.get(name, _ABSENT)
                self._undo.append(functools.partial(_rebind, function.__globals__, name, value))
                yield value

    def _save_array(self, array: Any) -> None:
        self.arrays.append(array)
        if isinstance(array, np.ndarray) and array.flags.writeable and self._has_room(array.size):
            self._undo.append(functools.partial(_restore_array, array, array.copy()))

    def _save_tensor(self, tensor: Any) -> None:
        self.arrays.append(tensor)
        with suppress(RuntimeError, ValueError):  # it has no values yet
            if not tensor.is_meta and tensor.layout == self._torch.strided and self._has_room(tensor.numel()):
                self._undo.append(
                    functools.partial(_restore_tensor, tensor, tensor.data, tensor.data.clone())
                )

    def _save_numbers(self, thing: Any) -> bool:
        """Whether it is an array or a generator of random numbers."""
        tensor, generator = (self._torch.Tensor, self._torch.Generator) if self._torch else ((), ())
        if isinstance(thing, np.ndarray | np.generic):
            self._save_array(thing)
        elif isinstance(thing, tensor):
            self._save_tensor(thing)
        elif isinstance(thing, np.random.Generator):
            bits = thing.bit_generator
            self._undo.append(functools.partial(setattr, bits, "state", bits.state))
        elif isinstance(thing, (np.random.RandomState, generator)):
            self._undo.append(functools.partial(thing.set_state, thing.get_state()))
        elif type(thing) is random.Random:
            self._undo.append(functools.partial(thing.setstate, thing.getstate()))
        else:
            return False
        return True

    def _has_room(self, values: int) -> bool:
        fits = values <= self._values_left
        self._values_left -= values if fits else 0
        return fits

    def _save_attributes(self, thing: Any) -> Iterator[object]:
        if self._torch and isinstance(thing, self._torch.nn.Module):
            self.modules.append(thing)
            yield from (*thing.parameters(recurse=False), *thing.buffers(recurse=False), *thing.children())
        elif isinstance(thing, ModuleType) or _library(thing) in _LIBRARIES:
            return
        if isinstance(thing, type):
            members = dict(vars(thing))
            self._undo.append(functools.partial(_restore_attributes, thing, members))
            yield from (*members.values(), *thing.__bases__)
            return
        slots = {name: getattr(thing, name, _ABSENT) for name in getattr(type(thing), "__slots__", ())}
        self._undo.append(functools.partial(_restore_attributes, thing, slots))
        yield from (getattr(thing, "__dict__", None), type(thing), *slots.values())


def global_hooks() -> dict[str, dict]:
    """PyTorch's tables of the hooks that run on every module."""
    members = vars(sys.modules["torch.nn.modules.module"])
    return {name: members[f"_global{name}"] for name in ("_forward_hooks", "_forward_pre_hooks")}


def _library(thing: object) -> str:
    """The package that a module, class or function is from, or else its class."""
    if isinstance(thing, ModuleType):
        return thing.__name__.partition(".")[0]
    named = thing if isinstance(thing, type) or inspect.isroutine(thing) else type(thing)
    return str(getattr(named, "__module__", "")).partition(".")[0]


def _global_names(code: CodeType) -> Iterator[str]:
    """With those of the functions inside it. The names of attributes are among them, and do no harm."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _contents(container: Any) -> list[object]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _refill(container: Any, contents: list[object]) -> None:
    if list(map(id, _contents(container))) == list(map(id, contents)):
        return
    container.clear()
    if isinstance(container, dict):
        for key, value in zip(contents, contents[len(contents) // 2 :]):
            container[key] = value
    elif isinstance(container, set):
        container.update(contents)
    else:
        container.extend(contents)


def _rebind(variables: dict[str, object], name: str, value: object) -> None:
    if value is _ABSENT:
        variables.pop(name, None)
    else:
        variables[name] = value


def _restore_attributes(owner: object, attributes: dict[str, object]) -> None:
    """Those of a class, or an instance's slots."""
    for name, value in attributes.items():
        now = vars(owner).get(name) if isinstance(owner, type) else getattr(owner, name, _ABSENT)
        if now is not value and value is not _ABSENT:
            setattr(owner, name, value)


def _restore_array(array: np.ndarray, values: np.ndarray) -> None:
    if array.tobytes() != values.tobytes():  # it may be a file's
        np.copyto(array, values)


def _restore_tensor(tensor: Any, storage: Any, values: Any) -> None:
    """By way of `data`, which a backward pass that is still to come does not count as a change."""
    with sys.modules["torch"].inference_mode(tensor.is_inference()):
        if not storage.equal(values):
            storage.copy_(values)
        if not tensor.is_set_to(storage):
            tensor.data = storage
