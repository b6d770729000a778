"""Hook into a model, name what it calls, and hand each activation's values on."""

import sys
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode, _get_current_function_mode
from torch.utils.module_tracker import ModuleTracker

from actcli.recording import calls
from actcli.recording.activations import Finder, Measurement
from actcli.recording.axes import LAYERS
from actcli.recording.batches import as_batch
from actcli.recording.calls import Call
from actcli.recording.modules import Kinds, repeatable
from actcli.recording.steps import Step
from actcli.results.summaries import Batch, Remark

# These choose another kernel if a mode is on, which would change the outputs. They call no activation.
_UNWATCHED = (nn.MultiheadAttention, nn.TransformerEncoder)
_FUSED = (nn.RNNBase, nn.RNNCellBase, torch.jit.ScriptModule)
_WITHOUT_HOOKS = (nn.Linear, nn.Conv2d, nn.BatchNorm2d, nn.LayerNorm, nn.Dropout, nn.Identity)  # for speed
_DRIVERS = ("torch.", "transformers.generation")  # their methods run many passes, or only call forward
_TRACKER = ModuleTracker()  # its is_bw tells whether a backward pass is running


class _Running(NamedTuple):
    """A module whose forward is running."""

    module: nn.Module
    was_listening: bool
    as_one_call: Call | None = None  # if the calls inside it are not followed
    step: Step | None = None  # if it is an activation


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
        self._kinds = Kinds(model, self._remark)
        self._names: dict[int, str] = {}  # by the module's id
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
                elif module is self._model or type(module) not in _WITHOUT_HOOKS:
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
        name = calls.name_of(func)
        call = step = None
        if not (self._running or self._follows_outside(name)):
            return func(*args, **kwargs)
        if name in calls.MEASURED:
            call = Call.of(func, args, kwargs)
            step = self._guarded(self._finder.before, call)
        result = func(*args, **kwargs)
        written = args[0] if name == "setitem" else result
        if isinstance(written, Tensor) or calls.holds_tensors(written):  # a shape is no use of a tensor
            self._guarded(self._finder.after, call or Call.of(func, args, kwargs), written, step)
        return result

    def _follows_outside(self, name: str) -> bool:
        """Whether to follow a call while no module runs: it is a layer's, or in a method of the model."""
        if self._method or name in calls.ACTIVATIONS or name in LAYERS:
            self._find_method()
        return bool(self._method) or name in LAYERS

    def _listen(self, wanted: bool) -> None:
        """Turn the mode on or off. It stays on while another mode is on top of it."""
        if wanted and not self._is_listening:
            self.__enter__()
            self._is_listening = True
        elif not wanted and self._is_listening and _get_current_function_mode() is self:
            self.__exit__(None, None, None)
            self._is_listening = False

    def _ignores(self, module: nn.Module) -> bool:
        """Checkpointing runs modules again during the backward pass, and a copy of a model has our hooks."""
        if id(module) not in self._names or _TRACKER.is_bw:
            return True
        if threading.get_ident() != self._thread:
            self._remark(Remark.OTHER_THREAD, type(self._model).__name__)
            return True
        return False

    def _enter(self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if self._ignores(module) or (self._running and self._running[-1].as_one_call):
            return
        was_listening = self._is_listening
        self._listen(False)
        if not self._running:
            self._find_method()
        call, step = self._guarded(self._start_module, module, args, kwargs) or (None, None)
        self._running.append(_Running(module, was_listening, call, step))
        self._listen(not call and not isinstance(module, _UNWATCHED))

    def _start_module(
        self, module: nn.Module, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Call | None, Step | None]:
        kind, call = self._kinds.of(module, args, kwargs)
        if call and kind == "activation":
            call, function = repeatable(module, call), type(module).__name__
            name = self._numbered(self._names[id(module)] or function)
            return call, self._finder.before_module(call, name, function)
        self._finder.end_formulas(args)
        return (replace(call, name="RMSNorm") if call and kind == "rms norm" else None), None

    def _leave(self, module: nn.Module, args: tuple[Any, ...], output: Any) -> None:
        if not self._running or self._running[-1].module is not module or self._ignores(module):
            return
        _, was_listening, call, step = self._running[-1]
        self._listen(False)
        if not call:
            self._guarded(self._finder.end_formulas, output if isinstance(output, tuple) else [output])
        elif isinstance(output, Tensor):
            self._guarded(self._finder.after, call, output, step)
        self._running.pop()
        if not self._method:
            self.end_pass()
        self._listen(was_listening)

    def _find_method(self) -> None:
        """With no module running: is a method of the model? If it is a new call, a new pass begins."""
        outermost, frame = None, sys._getframe().f_back
        while frame:
            is_ours = (
                frame.f_code.co_varnames[:1] == ("self",) and id(frame.f_locals.get("self")) in self._names
            )
            if is_ours and not frame.f_globals.get("__name__", "").startswith(_DRIVERS):
                outermost = frame
            frame = frame.f_back
        if outermost is not self._method:
            self.end_pass()
            self._method = outermost

    def _name_call(self, function: str) -> str | None:
        if self._running:
            module = self._running[-1].module
        elif self._method:
            module = self._method.f_locals["self"]
        else:
            return None
        if _TRACKER.is_bw:
            return None
        owner = self._names[id(module)]
        if isinstance(module, nn.GLU) and owner:
            return self._numbered(owner)
        return self._numbered(f"{owner}.{function}()".lstrip("."))

    def _numbered(self, name: str) -> str:
        self._calls[name] += 1
        numbered = name if self._calls[name] == 1 else f"{name}#{self._calls[name]}"
        if numbered not in self.order:
            self.order[numbered] = len(self.order)
            for running in self._running:  # they have a row inside, after all
                self.remarks.get(Remark.NOT_ELEMENTWISE, {}).pop(type(running.module).__name__, None)
        return numbered

    def _hand_on(self, found: Measurement) -> None:
        if found.inputs.numel():
            self._deliver(as_batch(found, self._saturation, self._unit_axis, self._remark))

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
