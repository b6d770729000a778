"""Reading the caller's own object, from its source and the values that it holds. Nothing is called."""

import builtins
import functools
import math
import sys
from collections.abc import Collection
from fractions import Fraction
from numbers import Real
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from actcli.errors import Error, excerpt
from actcli.frontends import frameworks
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import terms
from actcli.frontends.python.dtypes import REAL
from actcli.frontends.python.located import locate
from actcli.frontends.python.objects import BASE_LAYER
from actcli.frontends.python.reader import Reader
from actcli.frontends.python.values import (
    Class,
    Closure,
    Dotted,
    Instance,
    Items,
    Native,
    Scope,
    Tensor,
    Unknown,
    Value,
)

# Where the frameworks publish their functions, which often call themselves something private.
_PUBLIC = """math numpy scipy.special torch.nn.functional torch torch.special jax.nn jax.numpy jax.lax
jax.scipy.special tensorflow.nn tensorflow.math tensorflow keras.activations keras.ops keras.layers mlx.core
mlx.nn functools"""
_MOST_ITEMS = 1000  # a longer list is data, and no setting
_HOLDERS = ("_parameters", "_buffers", "_modules")  # where a torch module keeps its attributes


def read(code: object, given: Collection[str]) -> Reading:
    """The Reading of a function, a method or a layer. Raises Error for one that cannot be read.

    Args:
        given: the names of the parameters that will be given a value.
    """
    sources: dict[str, Source] = {}
    return Reader(Source("pass", is_code=True), given).read(
        lambda reader: _Converter(reader, code, sources).result()
    )


class _Converter:
    """Turns live objects into the values that the reader follows, each when it is first needed."""

    def __init__(self, reader: Reader, code: object, sources: dict[str, Source]) -> None:
        self._reader, self._env, self._library = reader, reader.env, reader.evaluator.library
        self._code, self._sources = code, sources
        self._seen: dict[int, tuple[object, Value]] = {}  # the object is kept, so that its id stays its own

    def result(self) -> Value:
        code, reader = self._code, self._reader
        owner = self.value(code.__self__ if isinstance(code, MethodType) else code)
        if isinstance(owner, Instance):
            reader.objects.subject = owner
            if isinstance(code, MethodType) and reader.objects.find(owner.cls, code.__name__):
                return reader.apply_method(owner, code.__name__)
        return reader.apply(self.value(code))

    def value(self, thing: object) -> Value:
        if id(thing) not in self._seen:
            self._env.spend()
            try:
                self._seen[id(thing)] = thing, self._converted(thing)
            except Error as error:
                return Unknown(error)
        return self._seen[id(thing)][1]

    def _converted(self, thing: Any) -> Value:
        match thing:
            case None | bool() | str():
                return thing
            case Real():
                return self._number(thing)
            case ModuleType():
                return self._module(thing)
            case MethodType():
                return self._method(thing)
            case functools.partial():
                keywords = {key: self.value(value) for key, value in thing.keywords.items()}
                return self._library.call(
                    "functools.partial", [*map(self.value, (thing.func, *thing.args))], keywords
                )
        if type(thing) in (tuple, list, dict) and len(thing) <= _MOST_ITEMS:
            return self._container(thing)
        name = _public_name(thing)
        return Dotted(name) if name else self._object(thing)

    def _object(self, thing: Any) -> Value:
        cls = type(thing)
        if isinstance(thing, type):
            return self._class(thing)
        if isinstance(thing, FunctionType) and not frameworks.is_known(thing.__globals__.get("__name__", "")):
            return self._function(thing)
        if _is_frameworks(cls) or isinstance(thing, FunctionType):
            return self._of_framework(thing)
        if cls.__module__ == "builtins" or not hasattr(thing, "__dict__"):
            raise Error(f"{excerpt(cls.__name__)} objects cannot be read.", "Give the function as text.")
        return self._instance(thing)

    # Data.

    def _container(self, thing: tuple | list | dict) -> Value:
        if isinstance(thing, dict):
            return {key: self.value(value) for key, value in thing.items()}
        return Items(tuple(map(self.value, thing)))

    def _number(self, number: Any, holder: Any = None) -> Value:
        """`holder` is the array that it is an element of."""
        if math.isnan(number):
            raise Error("a constant is NaN.", "Give it a value.")
        size = abs(float(number))
        term = terms.named_constant("inf") if math.isinf(size) else terms.constant(Fraction(repr(size)))
        term = terms.negative(term) if number < 0 else term
        typed = number if holder is None else holder
        is_typed = isinstance(typed, np.generic | np.ndarray) and typed.dtype.name in ("float32", "float64")
        self._env.has_used_numpy |= is_typed
        dtype = typed.dtype.name if is_typed and self._env.is_numpy else REAL
        return Tensor(term._replace(is_array=holder is not None, dtype=dtype))

    def _array(self, array: Any) -> Value:
        """One number, if all its elements are equal. Else a short vector is a list of coefficients."""
        if getattr(array, "is_meta", False):
            raise Error("a tensor is on the meta device, and has no values.", "Load the weights first.")
        values = np.array(array.tolist() if hasattr(array, "tolist") else array.numpy())
        if values.dtype.kind in "fiu":
            if np.unique(values).size == 1:
                return self._number(values.flat[0].item(), array)
            if values.ndim == 1 and 0 < values.size <= _MOST_ITEMS:
                return Items(tuple(self._number(number, array) for number in values.tolist()))
        raise Error("an array holds different numbers, as for each channel.", "Give one number.")

    # The caller's own code.

    def _module(self, module: ModuleType) -> Value:
        if frameworks.is_known(module.__name__):
            return Dotted(module.__name__)
        return Instance(
            Class(module.__name__, []), lambda name: self.value(vars(module)[name]), is_built=True
        )

    def _method(self, method: MethodType) -> Value:
        function, owner = self.value(method.__func__), self.value(method.__self__)
        if _is_frameworks(method.__func__) and isinstance(owner, Class):
            return self._reader.objects.attribute(owner, method.__name__)
        return Native(lambda args, keywords: self._reader.evaluator.call(function, [owner, *args], keywords))

    def _function(self, function: FunctionType) -> Closure:
        code, source = locate(function, self._sources)
        self._env.home = self._env.home or source.framework
        scope = Scope(source, live=functools.partial(self._outer_variable, function))
        closure = Closure(code, scope, {}, function.__name__)
        self._seen[id(function)] = function, closure
        defaults = dict(zip(reversed(closure.positional), reversed(function.__defaults__ or ())))
        for name, default in (defaults | (function.__kwdefaults__ or {})).items():
            closure.defaults[name] = self.value(default)
        return closure

    def _outer_variable(self, function: FunctionType, name: str) -> Value:
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))
        try:
            held = cells[name].cell_contents if name in cells else function.__globals__[name]
        except (KeyError, ValueError):
            if hasattr(builtins, name):
                return Dotted(name)
            return Unknown(Error(f"{excerpt(name)} is not defined.", "Import or define it."))
        return self.value(held)

    def _class(self, live_class: type) -> Value:
        if _is_frameworks(live_class):
            return Dotted(_class_name(live_class))

        def find(name: str) -> Value:
            member = vars(live_class)[name]
            inner = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
            found = self.value(inner)
            if isinstance(found, Closure):
                found.owner = cls
                found.kind = type(member).__name__ if inner is not member else "method"
            return found

        cls = Class(live_class.__name__, [self.value(base) for base in live_class.__bases__], live=find)
        return cls

    def _instance(self, thing: object) -> Value:
        own = vars(thing)
        self._check_hooks(thing)

        def find(name: str) -> Value:
            holder = next((own[key] for key in _HOLDERS if name in own.get(key, ())), own)
            return self.value(holder[name])

        cls = self.value(type(thing))
        if not isinstance(cls, Class):
            return cls
        instance = Instance(cls, find, is_built=True)
        if "forward" in own:
            self._env.variables[instance, "forward"] = self.value(own["forward"])
        if base := next(filter(_is_layer, type(thing).__mro__), None):
            self._env.variables[instance, BASE_LAYER] = self._layer(thing, _class_name(base))
        return instance

    def _check_hooks(self, layer: object) -> None:
        own = vars(layer)
        if own.get("_forward_hooks") or own.get("_forward_pre_hooks"):
            raise Error(f"{type(layer).__name__} has hooks, which may change its values.", "Remove them.")
        if own.get("_backward_hooks") or own.get("_backward_pre_hooks"):
            self._env.findings.unseen_backward.append("a backward hook")

    # A framework's objects.

    def _of_framework(self, thing: Any) -> Value:
        cls = type(thing)
        if _is_layer(cls):
            self._check_hooks(thing)
            return (
                self.value(thing.forward)
                if "forward" in vars(thing)
                else self._layer(thing, _class_name(cls))
            )
        if hasattr(thing, "shape") and (hasattr(thing, "tolist") or hasattr(thing, "numpy")):
            return self._array(thing)
        if cls.__name__ in ("dtype", "device") or isinstance(thing, np.dtype):
            return Dotted(str(thing))
        return self._wrapped_function(thing)

    def _wrapped_function(self, wrapper: Any) -> Value:
        kind = type(wrapper).__name__
        if kind in ("PjitFunction", "custom_jvp", "custom_vjp"):
            name = "jax.jit" if kind == "PjitFunction" else f"jax.{kind}"
            return self._library.call(name, [self.value(wrapper.__wrapped__)], {})
        if isinstance(wrapper, np.vectorize):
            types = wrapper.otypes and np.dtype(wrapper.otypes[0]).name
            return self._library.call("numpy.vectorize", [self.value(wrapper.pyfunc), types], {})
        name = getattr(wrapper, "__name__", kind)
        raise Error(f"{excerpt(name)} is not a known elementwise function.", "Give its source as text.")

    def _layer(self, layer: Any, name: str) -> Value:
        """With the values that it holds now, which training may have changed."""
        if name == "torch.nn.Sequential":
            return self._library.call(name, list(map(self.value, layer._modules.values())), {})
        if name == "torch.nn.ReLU6" and (layer.min_val, layer.max_val) != (0, 6):
            name = "torch.nn.Hardtanh"  # which it extends
        if _is_random(layer, name):
            raise Error(f"{type(layer).__name__} is random in training.", "Call eval() on it first.")
        settings = _settings(layer, name, self._library.rows.signature(name).positional)
        values = {key: self.value(setting) for key, setting in settings.items()}
        if layer is self._code:
            values = {key: self._env.parameter(key, value) for key, value in values.items()}
        return self._library.call(name, [], values)


def _settings(layer: Any, name: str, arguments: list[str]) -> dict[str, object]:
    """The arguments that would make the layer as it is now."""
    settings = {key: getattr(layer, key) for key in arguments if hasattr(layer, key)}
    if name == "torch.nn.PReLU":
        settings["init"] = layer.weight
    elif name == "keras.layers.PReLU":
        settings["alpha_initializer"] = layer.alpha if layer.built else np.zeros(0)
    return settings


def _is_random(layer: Any, name: str) -> bool:
    return (name == "torch.nn.RReLU" or ("Dropout" in name and layer.p > 0)) and layer.training


def _public_name(thing: object) -> str | None:
    """The name under which Python or a framework publishes this function or class."""
    if not callable(thing):
        return None
    for path in ("builtins", *_PUBLIC.split()):
        members = list(_namespace(path).items())
        if names := [name for name, member in members if member is thing and not name.startswith("_")]:
            own = getattr(thing, "__name__", None)
            return f"{path}.{own if own in names else names[0]}".removeprefix("builtins.")
    return None


def _namespace(path: str) -> dict[str, object]:
    """What a module holds, if it is imported already. Nothing is imported here, not even lazily."""
    root, *rest = path.split(".")
    home: object = sys.modules.get(root)
    for name in rest:
        home = getattr(home, "__dict__", {}).get(name)
    return getattr(sys.modules.get(path, home), "__dict__", {})


def _class_name(cls: type) -> str:
    return frameworks.full_name(f"{cls.__module__}.{cls.__name__}")


def _is_layer(cls: type) -> bool:
    return _class_name(cls) in frameworks.rows() or _class_name(cls) == "torch.nn.Sequential"


def _is_frameworks(thing: object) -> bool:
    module = str(getattr(thing, "__module__", ""))
    return frameworks.is_known(module) or module.startswith("jaxlib")
