"""Find a PyTorch callable's formula by calling it once, and following the operations that it runs."""

import dis
import inspect
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from actcli.errors import Error
from actcli.formula.tree import X
from actcli.frontends.formula.reading import Reading
from actcli.frontends.live.calls import Caller, first_result
from actcli.frontends.live.probe import random_output
from actcli.frontends.live.state import global_hooks
from actcli.frontends.live.steps import Steps, tensors_in
from actcli.frontends.live.symbols import CONSTANT, History, Storages, Symbols, constants, not_elementwise
from actcli.frontends.origin import Origin

# On constants these are kept exact, so that a*(1/a) is 1. The result of any other is taken as it came.
_ARITHMETIC = ("add", "sub", "rsub", "mul", "div", "reciprocal", "neg")
_MOST_EXACT = 100_000  # elements
_FILLED = ("zeros_like", "ones_like", "full_like", "new_zeros", "new_ones", "new_full")
_TO_PYTHON = ("numpy", "tolist", "__array__", "__dlpack__", "data_ptr")


def trace(caller: Caller) -> list[Reading]:
    """A reading for each channel. Raises Error, with the cause, if the code is no formula in x."""
    layout, tracer = caller.layout, _Tracer()
    shape = (2, *layout.shape)
    with caller.state.undone(), caller.grad_mode():
        tracer.watch_hooks(caller.state.modules)
        x = caller.input(np.linspace(-2.75, 3.25, math.prod(shape)).reshape(shape))
        sources = np.arange(x.numel()).reshape(shape)
        tracer.storages.write(x, Symbols(np.full(shape, X), sources), History(has_slope=True))
        output = tracer.run(caller.code, x)
        history = tracer.history_of(output)
    if refusal := history.refusal:
        raise refusal
    trees, found_sources = tracer.storages.symbols(output)
    if trees.shape != shape or ((found_sources != sources) & (found_sources != CONSTANT)).any():
        raise not_elementwise("it moves values from one place to another")
    channels = layout.by_channel(trees)
    if (channels != channels[:, :1]).any():
        raise not_elementwise("it treats the input's elements differently by their place")
    unseen = sorted({*_own_backwards(output), *tracer.backward_hooks} or history.hidden_by)
    origin = Origin(tuple(sorted(history.library_calls)), "PyTorch", tuple(unseen), tracer.has_masked)
    notes = sorted(history.notes)
    if unseen:
        because = ", ".join(unseen)
        notes.append(f"the slopes are those of its values. Autograd's may differ, because of {because}.")
    return [Reading(tree, notes=tuple(notes), origin=origin) for tree in channels[:, 0]]


class _Tracer(TorchDispatchMode):
    """Sees every operation below autograd, where PyTorch's many spellings have become a few."""

    def __init__(self) -> None:
        super().__init__()
        self.storages = Storages()
        self.escapes: list[str] = []  # the calls that took the input's values to Python, out of sight
        self.backward_hooks: list[str] = []
        self.has_masked = False
        self.is_busy = False  # with tensors of its own
        self._steps = Steps(self.storages)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # True would import the compiler, which takes seconds

    def run(self, code: Callable[[Any], Any], x: torch.Tensor) -> torch.Tensor:
        try:
            with _PythonCalls(self), self:
                output = first_result(code(x))
        except Exception as error:
            if not self.escapes:
                cause = f"it raised {type(error).__name__} while it was traced."
                raise Error(cause, "Give its formula as text.") from error
        if self.escapes:
            raise Error(
                f"it takes values that depend on the input into Python, by {self.escapes[0]}, "
                "where they cannot be followed.",
                "Write it with tensors alone, and choose with torch.where.",
            )
        if not isinstance(output, torch.Tensor):
            raise Error("it does not return a tensor.", "Return an output for each input.")
        return output

    def watch_hooks(self, modules: list[Any]) -> None:
        """A hook that only looks on may do as it likes with the values. The snapshot puts the hooks back."""

        def watched(hook: Callable[..., Any]) -> Callable[..., Any]:
            def call(*args: Any) -> Any:
                before = len(self.escapes)
                result = hook(*args)
                if result is None and not _may_step_in(hook):
                    del self.escapes[before:]
                return result

            return call

        for name, shared in global_hooks().items():
            for hooks in [shared, *(getattr(module, name) for module in modules)] if modules else []:
                hooks.update({key: watched(hook) for key, hook in hooks.items()})

    def __torch_dispatch__(self, operation: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        self.is_busy = True
        try:
            return self._dispatch(operation, args, kwargs or {})
        finally:
            self.is_busy = False

    def _dispatch(self, operation: Any, args: tuple, keywords: dict) -> Any:
        name = operation.overloadpacket.__name__.removesuffix("_")
        operands = tensors_in((args, keywords))
        varies = any(map(self.storages.varies, operands))
        result = self._run(name, operation, args, keywords) if varies else operation(*args, **keywords)
        outputs = tensors_in(result)
        if not outputs or _keeps_no_values(name, operation):
            return result
        if _draws(name, operation, args):
            for output in outputs:
                self.storages.write(output, None, History(refusal=random_output()))
        elif "empty" in name:
            outputs[0].zero_()  # so that every element has the same formula
        elif varies or self._is_exact(name, operands, outputs[0]):
            self._record(name, operation, args, keywords, outputs)
        elif outputs[0] in self.storages:  # a constant is written over formulas
            self.storages.write(outputs[0], constants(outputs[0]), History())
        return result

    def _run(self, name: str, operation: Any, args: tuple, keywords: dict) -> Any:
        """An operation on something that came from the input."""
        if operation._schema.is_mutable:
            self.storages.keep(keywords.get("out", args[0]))
        if name in ("index", "index_put") and self._steps.is_mask(args[1]):
            self.has_masked = True  # all elements go down every branch, and the mask chooses at the end
            return operation(args[0], [torch.ones_like(args[1][0])], *args[2:], **keywords)
        if torch.Tag.data_dependent_output in operation.tags:
            self.escapes.append("`if`, item() or float()")
        elif torch.Tag.dynamic_output_shape in operation.tags and name != "index":
            self.escapes.append(f"the length of {name}()")
        return operation(*args, **keywords)

    def _is_exact(self, name: str, operands: list[torch.Tensor], output: torch.Tensor) -> bool:
        """Whether a step on constants is followed too. One in place is not, since its operand is lost."""
        if not output.is_floating_point() or output.element_size() < 4 or output.numel() > _MOST_EXACT:
            return False
        if any(operand is output for operand in operands) or not output.isfinite().all():
            return False
        return name in _ARITHMETIC or (name in ("clone", "_to_copy") and operands[0] in self.storages)

    def _record(self, name: str, operation: Any, args: tuple, keywords: dict, outputs: list[Any]) -> None:
        first, *others = outputs
        read = args[1:] if name in ("copy", "fill", "zero") else args
        history = History.joined(map(self.history_of, tensors_in((read, keywords))))
        if not first.is_floating_point():
            history = history._replace(has_slope=False, hidden_by=frozenset())
        symbols = None
        try:
            if not history.refusal:
                symbols = self._steps.result(name, operation, args, keywords, first)
                for reading in self._steps.readings:
                    calls, notes = frozenset(reading.origin.library_calls), frozenset(reading.notes)
                    history = History.joined([history, History(None, calls, notes)])
        except Error as error:
            history = history._replace(refusal=error)
        self.storages.write(first, symbols, history)
        for other in others:
            refusal = Error(f"it uses the second result of torch's {name}.", "Write it another way.")
            self.storages.write(other, None, History(history.refusal or refusal))

    def history_of(self, operand: torch.Tensor) -> History:
        """As it is used now, which may be out of autograd's sight."""
        history = self.storages.history(operand)
        if not history.has_slope or (operand.requires_grad and torch.is_grad_enabled()):
            return history
        cause = "detach" if torch.is_grad_enabled() else "no_grad"
        return history._replace(hidden_by=history.hidden_by or frozenset([cause]))


class _PythonCalls(TorchFunctionMode):
    """Sees the methods of a tensor that run no operation."""

    def __init__(self, tracer: _Tracer) -> None:
        super().__init__()
        self._tracer = tracer

    def __torch_function__(self, function: Any, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        tracer, name = self._tracer, getattr(function, "__name__", "")
        if name in (*_TO_PYTHON, "register_hook") and not tracer.is_busy and tracer.storages.varies(args[0]):
            if name == "register_hook":
                tracer.backward_hooks.append("a backward hook")
            else:
                tracer.escapes.append(f"{name.replace('__array__', 'numpy')}()")
                args = (args[0].detach(), *args[1:])
        return function(*args, **(kwargs or {}))


def _draws(name: str, operation: Any, args: tuple) -> bool:
    if name == "rrelu_with_noise":
        return len(args) > 4 and bool(args[4])  # in training
    return torch.Tag.nondeterministic_seeded in operation.tags


def _keeps_no_values(name: str, operation: Any) -> bool:
    """A view, which shares its storage's formulas, or a new tensor that only takes a shape."""
    is_view = operation.is_view or torch.Tag.inplace_view in operation.tags or name == "_unsafe_view"
    return is_view or name in _FILLED


def _may_step_in(hook: Callable[..., Any]) -> bool:
    """Whether its code has a branch, and also returns a value or changes a tensor in place."""
    function = getattr(hook, "func", hook)
    code = getattr(function if inspect.isroutine(function) else type(function).__call__, "__code__", None)
    if code is None:
        return True
    steps = list(dis.get_instructions(code))
    returns_value = any(
        step.opname == "RETURN_VALUE" and (step.is_jump_target or before.opname != "LOAD_CONST")
        for before, step in itertools.pairwise(steps)
    )
    works_in_place = any(name.endswith("_") and not name.endswith("__") for name in code.co_names)
    return (returns_value or works_in_place) and any("_IF_" in step.opname for step in steps)


def _own_backwards(output: torch.Tensor) -> Iterator[str]:
    """The steps in its graph whose backward is Python's."""
    waiting, seen = [output.grad_fn], set()
    while waiting:
        step = waiting.pop()
        if step is not None and step not in seen:
            seen.add(step)
            waiting += [earlier for earlier, _ in step.next_functions]
            if isinstance(step, torch.autograd.function.BackwardCFunction):
                name = type(step).__name__.removesuffix("Backward")
                yield "a backward hook" if name == "BackwardHookFunction" else f"{name}.backward"
