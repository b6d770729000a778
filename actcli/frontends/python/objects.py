"""The code's own classes and instances: making them, and reading and setting attributes."""

import re
from contextlib import suppress
from functools import partial
from typing import cast

from actcli.errors import Error, excerpt
from actcli.frontends import frameworks
from actcli.frontends.python import arrays, terms
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.library import Library
from actcli.frontends.python.special.call import SHAPE
from actcli.frontends.python.special.wrappers import initial_value
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import (
    Class,
    Closure,
    Dotted,
    Instance,
    Invoke,
    Items,
    Keywords,
    Native,
    Super,
    Tensor,
    Unknown,
    Value,
)

FORWARDS = ("__call__", "forward", "call")
DERIVATIVE = re.compile(r"deriv|prime|grad|backward|bwd|jvp|vjp|^d_", re.IGNORECASE)
BASE_LAYER = " base"  # an attribute that no code can spell: the framework's layer that the class extends
_LIKELY_FORWARDS = ("function", "fn", "activation", "activate")
_UNREADABLE_METHODS = ("__new__", "__getattribute__", "__setattr__", "__bool__")
_HARMLESS_METHODS = ("get", "keys", "values", "items", "copy", "index", "count")  # of a list or a mapping
_CONSTANTS = {"pi": "pi", "e": "e", "inf": "inf", "Inf": "inf", "infty": "inf"}
_INHERITED = re.compile(
    r"__init__|build|save_for_backward|mark_dirty|set_materialize_grads|register_\w*backward_hook"
    r"|register_(buffer|parameter)|add_(weight|variable)|param"
)


class Objects:
    """The attributes of one instance, the `subject`, become the function's parameters."""

    def __init__(self, env: Environment, library: Library, invoke: Invoke) -> None:
        self._env, self._library, self._invoke = env, library, invoke
        self.subject: Instance | None = None

    # Classes.

    def member(self, classes: list[Class], name: str) -> Value:
        """From the first class that has it. Raises KeyError if none does."""
        for cls in classes:
            if (cls, name) in self._env.variables:
                return self._env.variables[cls, name]
            with suppress(KeyError):
                if cls.live:
                    return cls.live(name)
        raise KeyError(name)

    def find(self, cls: Class, name: str) -> Value:
        """A member that the class defines or inherits from the code, or else None."""
        with suppress(KeyError):
            return self.member(cls.lineage, name)
        return None

    def likely_forward(self, cls: Class) -> str | None:
        """A method with a usual name, or else the only one that takes an input and is no derivative."""
        others = [name for name in cls.methods if not name.startswith("_") and not DERIVATIVE.search(name)]
        names = (*_LIKELY_FORWARDS, *others) if len(others) == 1 else _LIKELY_FORWARDS
        return next((name for name in names if self.find(cls, name)), None)

    def forward_name(self, instance: Instance) -> str | None:
        """The method that a call runs. None if that is the framework's own, or if there is none."""
        cls, variables = instance.cls, self._env.variables
        for base in cls.imported_bases():
            self._library.note_use(base)
        for name in FORWARDS:
            if self.find(cls, name) or (instance, name) in variables:
                return name
        likely = None if (instance, BASE_LAYER) in variables else self.likely_forward(cls)
        if likely:
            self._env.findings.notes.append(f"{cls.name} has no forward, and its method {likely} is taken.")
        return likely

    def forward(self, instance: Instance) -> Value:
        if name := self.forward_name(instance):
            return self.attribute(instance, name)
        if (instance, BASE_LAYER) in self._env.variables:
            return self._env.variables[instance, BASE_LAYER]
        mend = "Paste its base class too, or name a method as FILE:CLASS.METHOD."
        raise Error(f"{instance.cls.name} has no forward.", mend)

    def autograd_context(self, cls: Class) -> list[Value]:
        """What an autograd Function's forward is given before its inputs. Its backward is not read."""
        self._library.note_use("torch")
        self._env.findings.unseen_backward.append(f"{cls.name}.backward")
        return [] if self.find(cls, "setup_context") else [Instance(Class("ctx", []))]

    # Making an instance.

    def build(self, instance: Instance, args: list[Value], keywords: Keywords) -> Instance:
        """Follow its constructor, and then the steps with which Flax and Keras set a layer up."""
        env, cls = self._env, instance.cls
        for name in _UNREADABLE_METHODS:
            if self.find(cls, name):
                raise Error(f"{cls.name}'s {name} cannot be read.", "Take it out.")
        self._construct(instance, args, keywords)
        for step, inputs in (("__post_init__", []), ("setup", []), ("build", [SHAPE])):
            if self.find(cls, step):
                self._invoke(self.attribute(instance, step), list(inputs), {})
        instance.is_built = True
        env.spend(len(env.variables) // 10)
        for (holder, name), value in list(env.variables.items()):
            if holder is instance and name.isidentifier():
                env.variables[holder, name] = self._kept(instance, name, value)
        return instance

    def _construct(self, instance: Instance, args: list[Value], keywords: Keywords) -> None:
        if self.find(instance.cls, "__init__"):
            self._invoke(self.attribute(instance, "__init__"), args, keywords)
        elif not self._make_base_layer(instance, args, keywords):
            fields = [name for cls in reversed(instance.cls.lineage) for name in cls.fields]
            for name, value in (dict(zip(fields, args)) | keywords).items():
                self._env.variables[instance, name] = value

    def _kept(self, instance: Instance, name: str, value: Value) -> Value:
        """An attribute as the built object holds it."""
        kept = self._env.parameter(name, value) if instance is self.subject else value
        parts = kept.values if isinstance(kept, Items) else [kept]
        self._env.kept.update(part for part in parts if isinstance(part, Tensor))
        return kept

    def _make_base_layer(self, instance: Instance, args: list[Value], keywords: Keywords) -> bool:
        """Whether the class extends one of a framework's activations, which is then made."""
        for base in map(frameworks.full_name, instance.cls.imported_bases()):
            if base == "Activation" and args and isinstance(args[0], Closure | Dotted):
                base = "keras.layers.Activation"  # whose import was not pasted
            if frameworks.is_layer(base):
                layer = cast(Native, self._library.call(base, args, keywords))
                for name, value in layer.attributes.items():
                    self._env.variables[instance, name] = value
                remade = Native(partial(self._call_base_layer, instance, base, list(layer.attributes)))
                self._env.variables[instance, BASE_LAYER] = remade if layer.attributes else layer
                return True
        return False

    def _call_base_layer(
        self, instance: Instance, base: str, names: list[str], args: list[Value], keywords: Keywords
    ) -> Value:
        """A framework's layer reads its attributes when it is called. PReLU's weight replaces its init."""
        values = {"init" if name == "weight" else name: self._env.variables[instance, name] for name in names}
        return self._invoke(self._library.call(base, [], values), args, keywords)

    def _inherited(self, instance: Instance, name: str, args: list[Value], keywords: Keywords) -> Value:
        """Call a method that a layer inherits from its framework."""
        match name, [*args, *keywords.values()]:
            case "__init__", _:
                self._make_base_layer(instance, args, keywords)
            case "register_buffer" | "register_parameter", [str(key), value, *_]:
                self.set_attribute(instance, key, value)
            case "add_weight" | "add_variable", _:
                return initial_value(self._invoke, keywords.get("initializer", "random"))
            case "param", [str(key), start, *_]:
                if not isinstance(start, Tensor):
                    start = self._invoke(start, [SHAPE, *args[2:]], keywords)
                return self._kept(instance, key, start) if instance.is_built else start
            case _ if name.endswith("backward_hook"):
                self._env.findings.unseen_backward.append(name)
        return None

    # Attributes.

    def attribute(self, owner: Value, name: str) -> Value:
        """The value of owner.name."""
        match owner:
            case Unknown():
                return owner
            case Dotted(module):
                return _of_module(module, name)
            case Tensor():
                return self._of_array(owner, name)
            case Instance():
                return self._of_instance(owner, name)
        with suppress(KeyError):
            return self._of_other(owner, name)
        error = Error(f"the attribute {excerpt(name)} cannot be read.", "Put its value in its place.")
        if name not in _HARMLESS_METHODS:
            self._env.invalidate(owner, error)
        raise error

    def _of_other(self, owner: Value, name: str) -> Value:
        """Raises KeyError if it has none."""
        match owner:
            case Super():
                return self._of_super(owner, name)
            case Class() if name == "apply" and not self.find(owner, name):
                forward = self.attribute(owner, "forward")
                return Native(
                    lambda args, named: self._invoke(forward, self.autograd_context(owner) + args, named)
                )
            case Class():
                return self._bound(self.member(owner.lineage, name), owner)
            case Native():
                return owner if name in FORWARDS else owner.attributes[name]
            case Items():
                return dict(zip(owner.names, owner.values))[name]
        raise KeyError(name)

    def _of_super(self, owner: Super, name: str) -> Value:
        instance, lineage = owner.instance, owner.instance.cls.lineage
        with suppress(KeyError):
            return self._bound(self.member(lineage[lineage.index(owner.after) + 1 :], name), instance)
        if _INHERITED.fullmatch(name):
            return Native(partial(self._inherited, instance, name))
        return self._env.variables[instance, BASE_LAYER if name in FORWARDS else ""]

    def _bound(self, found: Value, owner: Instance | Class) -> Value:
        if not isinstance(found, Closure) or found.kind == "staticmethod":
            return found
        if found.kind == "property":
            return self._invoke(found, [owner], {})
        if isinstance(owner, Class) and found.kind != "classmethod":
            return found
        return Native(lambda args, keywords: self._invoke(found, [owner, *args], keywords))

    def _of_array(self, owner: Tensor, name: str) -> Value:
        held = self._env.held(owner)
        if name == "data":
            return arrays.detached(self._env, owner, ".data")
        if name in ("real", "value"):
            return owner
        if name == "dtype" and isinstance(held, Term):
            return Dotted(f"dtype.{held.dtype}")
        if name in ("dtype", "device"):
            return Dotted("device")
        if name in ("shape", "ndim", "size", "dim", "numel"):
            return SHAPE
        if name.startswith("_"):
            raise Error(f"{excerpt(name)} has no place in a formula.", "Use arithmetic and functions.")
        return Native(partial(self._library.method, owner, name))

    def _of_instance(self, owner: Instance, name: str) -> Value:
        variables = self._env.variables
        if (owner, name) in variables:
            return variables[owner, name]
        with suppress(KeyError):
            found = self._live_or_of_class(owner, name)
            if isinstance(found, Tensor | Items | bool | None) and owner.is_built:
                found = self._env.variables[owner, name] = self._kept(owner, name, found)
            return found
        if _INHERITED.fullmatch(name):
            return Native(partial(self._inherited, owner, name))
        if name == "training":
            self._env.findings.notes.append(
                f"{owner.cls.name} is read as in evaluation, where training is False."
            )
            return False
        if owner is not self.subject or owner.live:
            raise Error(f"{owner.cls.name} does not set {excerpt(name)}.", "Paste the code that does.")
        return self._env.free_parameter(name)

    def _live_or_of_class(self, owner: Instance, name: str) -> Value:
        with suppress(KeyError):
            if owner.live:
                return owner.live(name)
        return self._bound(self.member(owner.cls.lineage, name), owner)

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        """Follow owner.name = value."""
        if isinstance(owner, Tensor):
            if name == "data":
                arrays.in_place(self._env, owner, arrays.detached(self._env, value, ".data"))
            elif name in ("real", "flat", "dtype"):
                raise Error(f"setting {name} changes an array's numbers.", "Make a new array.")
        elif isinstance(owner, Instance):
            self._set_on_instance(owner, name, value)
        elif isinstance(owner, Class):
            self._env.variables[owner, name] = value
        else:
            raise Error(
                f"the attribute {excerpt(name)} of something imported is set.", "Pass it as an argument."
            )

    def _set_on_instance(self, owner: Instance, name: str, value: Value) -> None:
        env = self._env
        if any(name in cls.setters for cls in owner.cls.lineage):
            raise Error(f"the setter of {excerpt(name)} cannot be read.", "Use a plain attribute.")
        old = env.variables.get((owner, name))
        if isinstance(old, Tensor) and old in env.kept:
            # Keeping the input for the backward pass is harmless, unless the result reads the old value.
            error = Error(f"{excerpt(name)} changes from one call to the next.", "Make it a constant.")
            if not env.term(value).varies:
                raise error
            if isinstance(old.initial, Term) and old.initial.node.op == "parameter":
                env.findings.stateful[old.initial.node] = error
        elif owner is self.subject and not owner.is_built and name in env.parameters.given:
            value = env.parameter(name, value)  # now, so that what is made from it follows the setting
        env.variables[owner, name] = value


def _of_module(module: str, name: str) -> Value:
    if name in _CONSTANTS and frameworks.is_known(module):
        return Tensor(terms.named_constant(_CONSTANTS[name]))
    return None if name == "newaxis" else Dotted(f"{module}.{name}")
