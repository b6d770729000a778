"""The arguments of a Python function or class, and the callable that is left once some have values."""

import copy
import inspect
import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import partial, update_wrapper
from inspect import Parameter
from typing import Any, NamedTuple

from actcli.errors import Error, excerpt
from actcli.running.imported import Method, users_code
from actcli.wording import option

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)


class PythonFunction(NamedTuple):
    code: Callable[..., Any]
    arguments: Sequence[Parameter]
    settings: Mapping[str, float] = {}  # the values of some of them

    @classmethod
    def of(cls, code: Callable[..., Any]) -> "PythonFunction":
        """A function, a layer that is built, or an autograd.Function."""
        if is_autograd_function(code):
            import torch

            has_context = code.setup_context is torch.autograd.Function.setup_context  # type: ignore[attr-defined]
            return cls(code, _arguments(code.forward)[has_context:])  # type: ignore[attr-defined]
        return cls(code, _arguments(getattr(code, "forward", code)) or [Parameter("x", _POSITIONAL[0])])

    def unset(self) -> list[str]:
        """The names of the arguments that have no value yet. If all have one, the first is the input."""
        free = [item for item in self.arguments if item.name not in self.settings]
        return [item.name for item in free if item.default is item.empty] or [item.name for item in free[:1]]

    def of_inputs(self, inputs: Sequence[str]) -> Callable[..., Any]:
        """A callable of just these arguments, in this order. Keywords can replace the others' values."""
        is_custom = is_autograd_function(self.code)
        target = self.code.apply if is_custom else self.code  # type: ignore[attr-defined]
        if [item.name for item in self.arguments[: len(inputs)]] != list(inputs):
            return self._rearranged(target, inputs)
        if not self.settings:
            return target
        if is_custom or not hasattr(target, "forward"):
            return self._rearranged(target, inputs)
        layer = copy.copy(target)  # which stays a module, so that its parameters are converted
        layer.forward = partial(target.forward.__func__, layer, **self.settings)
        return layer

    def _rearranged(self, target: Callable[..., Any], inputs: Sequence[str]) -> Callable[..., Any]:
        others = [item for item in self.arguments if item.name not in inputs]
        values = {item.name: self.settings.get(item.name, item.default) for item in others}

        def call(*arrays: Any, **changed: Any) -> Any:
            given = values | dict(zip(inputs, arrays))
            try:
                return self._call(target, given | changed)
            except (TypeError, AttributeError, RuntimeError):
                if not hasattr(arrays[0], "new_tensor"):
                    raise
                # Such as a bias, which a custom backward saves.
                tensors = {name: arrays[0].new_tensor(value) for name, value in self.settings.items()}
                return self._call(target, given | tensors | changed)

        update_wrapper(call, target, updated=())
        keywords = [Parameter(name, Parameter.KEYWORD_ONLY, default=value) for name, value in values.items()]
        call.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
        return call

    def _call(self, target: Callable[..., Any], values: Mapping[str, Any]) -> Any:
        """By position where it can be, since `apply` takes no keywords."""
        positional = [values[item.name] for item in self.arguments if item.kind in _POSITIONAL]
        keywords = {item.name: values[item.name] for item in self.arguments if item.kind not in _POSITIONAL}
        return target(*positional, **keywords)


def with_settings(definition: Any, offered: Mapping[str, float]) -> tuple[PythonFunction, set[str]]:
    """The function, and the names of the settings that it took.

    A class is built, and is not in training. A setting is an argument of its constructor, else an
    attribute, else an argument of the call.
    """
    taken: set[str] = set()
    definition, method = definition if isinstance(definition, Method) else (definition, None)
    if inspect.isclass(definition) and not is_autograd_function(definition):
        definition, taken = _built(definition, offered)
    attributes = {name for name in offered.keys() - taken if _is_numeric(getattr(definition, name, None))}
    if attributes:
        definition = copy.deepcopy(definition)
        for name in attributes:
            _assign(definition, name, offered[name])
    function = PythonFunction.of(getattr(definition, method) if method else definition)
    names = {item.name for item in function.arguments} & offered.keys() - taken - attributes
    return function._replace(settings={name: offered[name] for name in names}), taken | attributes | names


def no_value(name: str) -> Error:
    return Error(f"{excerpt(name)} has no value.", f"If it is a parameter, add {option('set', name, 1)}.")


def _built(definition: type, offered: Mapping[str, float]) -> tuple[Any, set[str]]:
    arguments = _arguments(definition)
    for argument in arguments:
        if argument.default is argument.empty and argument.name not in offered:
            raise no_value(argument.name)
    settings = {item.name: offered[item.name] for item in arguments if item.name in offered}
    with users_code("building it"):
        try:
            instance = definition(**settings)
        except RuntimeError:  # PyTorch makes no parameter of a whole number
            instance = definition(**{name: float(value) for name, value in settings.items()})
    is_layer = hasattr(instance, "training") and hasattr(instance, "eval")
    return instance.eval() if is_layer else instance, set(settings)


def _is_numeric(value: object) -> bool:
    return isinstance(value, numbers.Real) or hasattr(value, "shape")


def _assign(instance: Any, name: str, value: float) -> None:
    old = getattr(instance, name)
    if hasattr(old, "fill_"):  # a tensor, which may be a module's parameter
        old.data = old.data.double().fill_(value)
    else:
        setattr(instance, name, value)


def is_autograd_function(code: object) -> bool:
    return inspect.isclass(code) and all(hasattr(code, name) for name in ("apply", "setup_context"))


def _arguments(code: Any) -> list[Parameter]:
    """Those that have a name. A built-in function has none."""
    if schema := getattr(code, "schema", None):  # TorchScript
        listed = [item for item in schema.arguments if item.name != "self"]
        defaults = [item.default_value if item.has_default_value() else Parameter.empty for item in listed]
        return [Parameter(item.name, _POSITIONAL[1], default=value) for item, value in zip(listed, defaults)]
    try:
        arguments = inspect.signature(code).parameters.values()
    except (TypeError, ValueError):
        return []
    return [item for item in arguments if item.kind in (*_POSITIONAL, Parameter.KEYWORD_ONLY)]
