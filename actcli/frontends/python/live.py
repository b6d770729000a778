"""From the caller's own objects to the values that the reader follows. None of them is called."""

import ast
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
from actcli.frontends.formula.form import Lowered
from actcli.frontends.formula.syntax import Source
from actcli.frontends.frameworks import rows
from actcli.frontends.python.entry import Entry
from actcli.frontends.python.library import full_name, is_known
from actcli.frontends.python.located import locate
from actcli.frontends.python.values import (
    BASE_LAYER,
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


def read(code: object, given: Collection[str]) -> Lowered:
    reader = Live(given, Source("pass", is_code=True))
    return reader.lowered(lambda: reader.of_object(code))


def _public_name(thing: object) -> str | None:
    for path in _PUBLIC.split():
        root, *rest = path.split(".")
        home: object = sys.modules.get(root)
        for name in rest:
            home = getattr(home, "__dict__", {}).get(name)
        home = sys.modules.get(path, home)
        names = [name for name, each in list(getattr(home, "__dict__", {}).items()) if each is thing]
        if names := [name for name in names if not name.startswith("_")]:
            own = getattr(thing, "__name__", None)
            return f"{path}.{own if own in names else names[0]}"
    return None


def _is_frameworks(kind: object) -> bool:
    module = str(getattr(kind, "__module__", ""))
    return is_known(module) or module.startswith("jaxlib")


class Live(Entry):
    def __init__(self, given: Collection[str], source: Source) -> None:
        super().__init__(given, source)
        self._seen: dict[int, tuple[object, Value]] = {}
        self._given: object = None
        self._sources: dict[str, Source] = {}

    def of_object(self, code: object) -> Value:
        self._given = code
        value = self.value(code.__self__ if isinstance(code, MethodType) else code)
        if isinstance(value, Instance):
            self.subject = value
            if isinstance(code, MethodType) and self.has(value.kind, code.__name__):
                return self.of_method(value, code.__name__)
        return self.of_value(self.value(code))

    def value(self, thing: object) -> Value:
        if id(thing) not in self._seen:
            self.spend()
            try:
                self._seen[id(thing)] = thing, self._converted(thing)
            except Error as error:
                return Unknown(error)
        return self._seen[id(thing)][1]

    def _converted(self, thing: Any) -> Value:
        kind = type(thing)
        if thing is None or isinstance(thing, bool | str):
            return thing
        if isinstance(thing, Real):
            return self._number(thing)
        if kind in (tuple, list) and len(thing) <= _MOST_ITEMS:
            return Items(tuple(map(self.value, thing)))
        if kind is dict and len(thing) <= _MOST_ITEMS:
            return {key: self.value(each) for key, each in thing.items()}
        if isinstance(thing, ModuleType):
            return Dotted(thing.__name__) if is_known(thing.__name__) else self._module(thing)
        if isinstance(thing, functools.partial):
            args, named = [self.value(each) for each in (thing.func, *thing.args)], self.value(thing.keywords)
            return self.imported("functools.partial", args, named if isinstance(named, dict) else {})
        if isinstance(thing, MethodType):
            function, owner = self.value(thing.__func__), self.value(thing.__self__)
            if _is_frameworks(thing.__func__) and isinstance(owner, Class):
                return self.attribute(owner, thing.__name__)
            return Native(lambda args, keywords: self.call(function, [owner, *args], keywords))
        if name := next((name for name, each in vars(builtins).items() if each is thing), None):
            return Dotted(name)
        if callable(thing) and (name := _public_name(thing)):
            return Dotted(name)
        if isinstance(thing, type):
            return self._live_class(thing)
        if isinstance(thing, FunctionType) and not is_known(thing.__globals__.get("__name__", "")):
            return self._function(thing)
        if _is_frameworks(kind) or isinstance(thing, FunctionType):
            return self._of_framework(thing)
        if kind.__module__ == "builtins" or not hasattr(thing, "__dict__"):
            raise Error(f"{excerpt(kind.__name__)} objects cannot be read.", "Give the function as text.")
        return self._instance(thing)

    def _number(self, number: Any, is_array: bool = False) -> Value:
        if math.isnan(number):
            raise Error("a constant is NaN.", "Give it a value.")
        term = self.constant("inf" if math.isinf(number) else Fraction(repr(abs(float(number)))))
        if number < 0:
            term = self.join(ast.USub, ast.UnaryOp(ast.USub(), term.expr), term)
        return Tensor(term._replace(is_array=is_array))

    def _array(self, array: Any) -> Value:
        values = np.unique(np.array(array.tolist() if hasattr(array, "tolist") else array.numpy()))
        if values.size != 1 or values.dtype.kind not in "fiu":
            raise Error("an array holds different numbers, as for each channel.", "Give one number.")
        return self._number(values.item(), is_array=True)

    def _module(self, module: ModuleType) -> Value:
        return Instance(
            Class(module.__name__, []), lambda name: self.value(vars(module)[name]), is_built=True
        )

    def _function(self, function: FunctionType) -> Closure:
        code, source = locate(function, self._sources)
        cells = dict(zip(function.__code__.co_freevars, function.__closure__ or ()))

        def find(name: str) -> Value:
            try:
                held = cells[name].cell_contents if name in cells else function.__globals__[name]
            except (KeyError, ValueError):
                return Dotted(name) if hasattr(builtins, name) else Unknown(undefined(name))
            return self.value(held)

        def undefined(name: str) -> Error:
            return Error(f"{excerpt(name)} is not defined.", "Import or define it.")

        self.home = self.home or source.framework
        positional = function.__code__.co_varnames[: function.__code__.co_argcount]
        defaults = dict(zip(reversed(positional), reversed(function.__defaults__ or ())))
        closure = Closure(code, Scope(source, live=find), {}, function.__name__)
        self._seen[id(function)] = function, closure
        for name, default in (defaults | (function.__kwdefaults__ or {})).items():
            closure.defaults[name] = self.value(default)
        return closure

    def _live_class(self, kind: type) -> Value:
        if _is_frameworks(kind):
            return Dotted(f"{kind.__module__}.{kind.__name__}")

        def find(name: str) -> Value:
            member = vars(kind)[name]
            inner = member.fget if isinstance(member, property) else getattr(member, "__func__", member)
            found = self.value(inner)
            if isinstance(found, Closure):
                found.owner = made
                found.kind = type(member).__name__ if inner is not member else "method"
            return found

        made = Class(kind.__name__, [self.value(base) for base in kind.__bases__], live=find)
        return made

    def _instance(self, thing: object) -> Value:
        own = vars(thing)
        self._check_hooks(thing)

        def find(name: str) -> Value:
            holder = next((own[each] for each in _HOLDERS if name in own.get(each, ())), own)
            return self.value(holder[name])

        kind = self.value(type(thing))
        if not isinstance(kind, Class):
            return kind
        made = Instance(kind, find, is_built=True)
        if "forward" in own:
            self.store[made, "forward"] = self.value(own["forward"])
        if base := next((each for each in type(thing).__mro__ if self._is_layer(each)), None):
            self.store[made, BASE_LAYER] = self._layer_of(thing, base)
        return made

    def _check_hooks(self, thing: object) -> None:
        if any(getattr(thing, "__dict__", {}).get(name) for name in ("_forward_hooks", "_forward_pre_hooks")):
            raise Error(f"{type(thing).__name__} has hooks, which may change its values.", "Remove them.")

    def _is_layer(self, kind: type) -> bool:
        name = full_name(f"{kind.__module__}.{kind.__name__}")
        return name in rows() or name == "torch.nn.Sequential"

    def _of_framework(self, thing: Any) -> Value:
        kind = type(thing)
        if self._is_layer(kind):
            self._check_hooks(thing)
            if "forward" in vars(thing):
                return self.value(thing.forward)
            return self._layer_of(thing, kind)
        if hasattr(thing, "shape") and (hasattr(thing, "tolist") or hasattr(thing, "numpy")):
            return self._array(thing)
        if kind.__name__ in ("dtype", "device") or isinstance(thing, np.dtype):
            return Dotted(str(thing))
        if kind.__name__ in ("PjitFunction", "custom_jvp", "custom_vjp"):
            return self.value(thing.__wrapped__)
        if isinstance(thing, np.vectorize):
            types = thing.otypes and np.dtype(thing.otypes[0]).name
            return self.imported("numpy.vectorize", [self.value(thing.pyfunc), types], {})
        name = getattr(thing, "__name__", kind.__name__)
        raise Error(f"{excerpt(name)} is not a known elementwise function.", "Give its source as text.")

    def _layer_of(self, layer: Any, kind: type) -> Value:
        """With the values that it holds now, which training may have changed."""
        name = full_name(f"{kind.__module__}.{kind.__name__}")
        if name == "torch.nn.Sequential":
            return self.imported(name, [self.value(each) for each in layer._modules.values()], {})
        if name == "torch.nn.ReLU6" and (layer.min_val, layer.max_val) != (0, 6):
            name = "torch.nn.Hardtanh"  # which it extends
        if name == "torch.nn.RReLU" and layer.training:
            raise Error("RReLU is random in training.", "Call eval() on it first.")
        signature = self.row_closure(name, rows()[name]).code.args
        held = {each.arg: getattr(layer, each.arg) for each in signature.args if hasattr(layer, each.arg)}
        if name == "torch.nn.PReLU":
            held["init"] = layer.weight
        elif name == "keras.layers.PReLU":
            held["alpha_initializer"] = layer.alpha if layer.built else np.zeros(0)
        values = {key: self.value(each) for key, each in held.items()}
        if layer is self._given:
            values = {key: self.parameter(key, each) for key, each in values.items()}
        return self.imported(name, [], values)
