"""Hook into a model, name what it calls, and hand each activation's values on as numpy arrays."""

import math
import sys
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode, _get_current_function_mode

from actcli.recording import calls
from actcli.recording.activations import Finder, Known, Measurement
from actcli.recording.calls import Call
from actcli.recording.modules import Kind, design, is_standard, is_standard_activation, kind_of, run_copy
from actcli.results.summaries import Batch, Remark

# These choose another kernel if a mode is on, which would change the outputs. They call no activation.
_UNWATCHED = (nn.MultiheadAttention, nn.TransformerEncoder)
_FUSED = (nn.RNNBase, nn.RNNCellBase, torch.jit.ScriptModule)
_DRIVERS = ("torch.", "transformers.generation")  # their methods run many passes, or only call forward


class _Running(NamedTuple):
    """A module whose forward is running."""

    module: nn.Module
    was_listening: bool
    activation: tuple[Call, Known] | None  # if it is one


class Watcher(TorchFunctionMode):
    """Hooks tell it which module is running, and as a mode it is shown each torch call.

    Args:
        model: the module to watch, with all those inside it.
        saturation: an input is saturated where |slope| is below this.
        unit_axis: for a tensor whose units no layer shows.
        deliver: is given each call of an activation.
    """

    def __init__(
        self, model: nn.Module, saturation: float, unit_axis: int | None, deliver: Callable[[Batch], None]
    ) -> None:
        super().__init__()
        self.order: dict[str, int] = {}  # the place of each row, by its first call
        self.remarks: dict[Remark, dict[str, None]] = {}  # the names that each is about
        self._model, self._saturation, self._unit_axis, self._deliver = model, saturation, unit_axis, deliver
        self._finder = Finder(self._name_call, self._hand_on)
        self._names: dict[int, str] = {}  # by the module's id
        self._kinds: dict[tuple[int, bool], Kind] = {}
        self._probed: dict[Hashable, Kind] = {}  # by the module's design, which many layers share
        self._running: list[_Running] = []
        self._calls: Counter[str] = Counter()  # in this forward pass
        self._method: FrameType | None = None  # of a call such as model.encode(x), which runs no hook
        self._is_listening = False
        self._undo = ExitStack()

    def start(self) -> None:
        self._thread = threading.get_ident()
        with ExitStack() as undo:
            for name, module in self._model.named_modules():
                self._names[id(module)] = name.replace("_orig_mod.", "").removesuffix("_orig_mod").rstrip(".")
                if isinstance(module, _FUSED):
                    self._remark(Remark.FUSED, name or type(module).__name__)
                else:
                    undo.enter_context(module.register_forward_pre_hook(self._enter, with_kwargs=True))
                    undo.enter_context(
                        module.register_forward_hook(self._leave, prepend=True, always_call=True)
                    )
            if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
                undo.enter_context(torch.compiler.set_stance("force_eager"))  # compiled code hides its calls
            self._listen(True)
            undo.callback(self._listen, False)
            self._undo = undo.pop_all()

    def stop(self) -> None:
        self._undo.close()
        self._running.clear()
        self.end_pass()

    def end_pass(self) -> None:
        """Hand on all that is waiting, unless the model is in mid-call."""
        if not self._running:
            self._method = None
            self._calls.clear()
            self._guarded(self._finder.finish)

    def __torch_function__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "").strip("_")
        if name not in calls.ELEMENTWISE and name != "glu":
            result = func(*args, **kwargs)
            written = args[0] if name == "setitem" else result
            if _holds_tensors(written) and self._is_in_model():  # asking for a shape is no use of a tensor
                self._guarded(self._finder.after, Call.of(func, args, kwargs), written, None)
            return result
        if not self._is_in_model() and name not in calls.ACTIVATIONS:
            return func(*args, **kwargs)
        call = Call.of(func, args, kwargs)
        known = self._guarded(self._finder.before, call)
        result = func(*args, **kwargs)
        self._guarded(self._finder.after, call, result, known)
        return result

    def _is_in_model(self) -> bool:
        return bool(self._running or self._method)

    def _listen(self, wanted: bool) -> None:
        """Turn the mode on or off. It stays on while another mode is on top of it."""
        if wanted and not self._is_listening:
            self.__enter__()
            self._is_listening = True
        elif not wanted and _get_current_function_mode() is self:
            self.__exit__(None, None, None)
            self._is_listening = False

    def _ignores(self, module: nn.Module) -> bool:
        """Checkpointing runs modules again during the backward pass, and a copy of a model has our hooks."""
        if id(module) not in self._names or torch._C._current_graph_task_id() != -1:
            return True
        if threading.get_ident() != self._thread:
            self._remark(Remark.OTHER_THREAD, type(self._model).__name__)
            return True
        return False

    def _enter(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self._ignores(module) or (self._running and self._running[-1].activation):
            return
        was_listening = self._is_listening
        self._listen(False)
        if not self._running:
            self._find_method()
        activation = self._guarded(self._start_activation, module, args, kwargs)
        self._running.append(_Running(module, was_listening, activation))
        self._listen(not activation and not isinstance(module, _UNWATCHED))

    def _leave(self, module: nn.Module, args: tuple[Any, ...], output: Any) -> None:
        if not self._running or self._running[-1].module is not module or self._ignores(module):
            return
        _, was_listening, activation = self._running.pop()
        if activation:
            self._guarded(self._finder.after, activation[0], output, activation[1])
        if not self._is_in_model():
            self._listen(False)
            self.end_pass()
        self._listen(was_listening)

    def _start_activation(
        self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Call, Known] | None:
        key = id(module), module.training
        if self._kinds.get(key, "activation") != "activation":
            return None
        call, function = Call.of(module.forward, args, kwargs), type(module).__name__
        if len(call.tensors) != 1 or isinstance(call.tensors[0], nn.Parameter) or not call.tensors[0].numel():
            return None
        if key not in self._kinds:
            self._kinds[key] = "other"  # which stands if the probe fails
            self._kinds[key] = self._classify(module, call)
        if self._kinds[key] != "activation":
            return None
        if is_standard_activation(module) and not isinstance(module, nn.PReLU):
            call = call._replace(may_overwrite=getattr(module, "inplace", False))
        else:
            is_fixed = not (module.training or [*module.parameters(), *module.buffers()])
            call = call._replace(
                function=partial(run_copy, module), may_overwrite=True, splits_by_sample=is_fixed
            )
        name = self._numbered(self._names[id(module)] or function)
        return call, self._finder.before_module(call, name, function)

    def _classify(self, module: nn.Module, call: Call) -> Kind:
        if module is self._model and any(module.children()):
            return "other"
        function = type(module).__name__
        try:
            key = None if is_standard(module) or any(module.children()) else design(module)
            kind = self._probed.get(key) or kind_of(module, call)
            if key and kind != "other":  # one that is linear may be so by its parameters alone
                self._probed[key] = kind
        except Exception:
            self._remark(Remark.NOT_PROBED, function)
            return "other"
        if kind == "not elementwise" and "Norm" not in function:
            self._remark(Remark.NOT_ELEMENTWISE, function)
        return kind

    def _find_method(self) -> None:
        """With no module running: is a method of the model? If it is a new call, a new pass begins."""
        outermost, frame = None, sys._getframe()
        while frame := frame.f_back:  # type: ignore[assignment]
            is_ours = (
                frame.f_code.co_varnames[:1] == ("self",) and id(frame.f_locals.get("self")) in self._names
            )
            if is_ours and not frame.f_globals.get("__name__", "").startswith(_DRIVERS):
                outermost = frame
        if outermost is not self._method:
            self.end_pass()
            self._method = outermost

    def _name_call(self, function: str) -> str | None:
        if torch._C._current_graph_task_id() != -1:
            return None
        if self._running:
            module = self._running[-1].module
        else:
            self._find_method()
            if not self._method:
                return None
            module = self._method.f_locals["self"]
        owner = self._names[id(module)]
        if isinstance(module, nn.GLU) and owner:
            return self._numbered(owner)
        return self._numbered(f"{owner}.{function}()".lstrip("."))

    def _numbered(self, name: str) -> str:
        self._calls[name] += 1
        numbered = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
        self.order.setdefault(numbered, len(self.order))
        return numbered

    def _hand_on(self, found: Measurement) -> None:
        if not found.inputs.numel():
            return
        axis, saturated = self._axis(found), None
        if found.custom_function:
            self._remark(Remark.CUSTOM_BACKWARD, f"{found.name} in {found.custom_function}")
        elif found.slopes is None:
            self._remark(Remark.NO_SLOPES, found.name)
        else:
            saturated = _is_below(np.abs(_box(found.slopes, axis)), self._saturation)
        if found.is_gated:
            self._remark(Remark.GATED, found.name)
        self._deliver(
            Batch(found.name, found.function, _box(found.inputs, axis), _box(found.outputs, axis), saturated)
        )

    def _axis(self, found: Measurement) -> int | None:
        dimensions = found.inputs.ndim
        for axis in (found.axis, self._unit_axis):
            if axis is not None and -dimensions <= axis < dimensions:
                return axis % dimensions
        if dimensions > 2:
            self._remark(Remark.AXIS_GUESSED, found.name)
        return {0: None, 1: None, 2: 1, 3: 2}.get(dimensions, 1)

    def _guarded(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The model must run on whatever happens here, so a failure becomes a remark."""
        try:
            return work(*arguments)
        except Exception as error:
            where = self._names[id(self._running[-1].module)] if self._running else ""
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            self._remark(Remark.FAILED, f"{where or type(self._model).__name__} ({cause})")
            return None

    def _remark(self, remark: Remark, name: str) -> None:
        self.remarks.setdefault(remark, {})[name] = None


def _holds_tensors(result: Any) -> bool:
    return isinstance(result[0] if isinstance(result, tuple | list) and result else result, Tensor)


def _is_below(values: np.ndarray, limit: float) -> np.ndarray:
    """Exact, although the limit is rounded to the values' type, which is quicker than widening them."""
    rounded = values.dtype.type(limit)
    return values <= rounded if float(rounded) < limit else values < rounded


def _box(tensor: Tensor, axis: int | None) -> np.ndarray:
    """In main memory, with the units on the middle of three axes. No axis means one unit."""
    tensor = tensor.cpu()
    array = (tensor if tensor.dtype == torch.float64 else tensor.float()).numpy()
    if axis is None:
        return array.reshape(1, 1, -1)
    return array.reshape(math.prod(array.shape[:axis]), array.shape[axis], -1)
