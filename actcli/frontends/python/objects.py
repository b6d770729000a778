"""The functions, classes and instances that the code defines."""

import ast
import re
from abc import abstractmethod
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from actcli.errors import Error, excerpt
from actcli.frontends.formula.syntax import Source
from actcli.frontends.frameworks import rows
from actcli.frontends.python.arrays import Keywords
from actcli.frontends.python.library import Library, full_name, is_known
from actcli.frontends.python.memory import PastLimit
from actcli.frontends.python.values import (
    BASE_LAYER,
    RECEIVER,
    Class,
    Closure,
    Dotted,
    Instance,
    Items,
    Native,
    Scope,
    Super,
    Tensor,
    Term,
    Unknown,
    Value,
)
from actcli.wording import option

FORWARDS = ("__call__", "forward", "call")
LIKELY_FORWARDS = ("function", "fn", "activation", "activate")
DERIVATIVE = re.compile(r"deriv|prime|grad|backward|bwd|^d_", re.IGNORECASE)
_HOOKS = ("__new__", "__getattribute__", "__setattr__", "__bool__")
_READING = ("get", "keys", "values", "items", "copy", "index", "count")
_CALL_DEPTH = 30
_CONSTANTS = {"pi": "pi", "e": "e", "inf": "inf", "Inf": "inf", "infty": "inf"}
_INHERITED = re.compile(
    r"__init__|build|save_for_backward|mark_dirty|set_materialize_grads|register_\w*backward_hook"
    r"|register_(buffer|parameter)|add_(weight|variable)|param"
)
_SHAPE = Unknown(Error("the shape of the input is used.", "Write it for one element."))


class Objects(Library):
    def __init__(self, given: Collection[str], source: Source) -> None:
        super().__init__(given, source)
        self.subject: Instance | None = None  # whose attributes are the parameters
        self.carried: dict[ast.expr, Error] = {}  # attributes that a call replaces for the next one
        self._calls = 0

    @abstractmethod
    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> Value: ...

    def parameter(self, name: str, default: Value = None) -> Value:
        """A number may always be set. Anything else is a parameter only once it is."""
        held = self.held(default) if isinstance(default, Tensor) else default
        if isinstance(held, Unknown) and name not in self.given:
            return Unknown(
                Error(
                    held.error.cause.marked,
                    f"If {name} is a number, add {option('set', name, 1)}. Else write it out.",
                )
            )
        if not (isinstance(held, Term) and not held.varies) and name not in self.given:
            return default
        known = held if isinstance(held, Term) else None
        expr = self.shared(("name", name), ast.Name(name))
        if known and known.expr is not expr and name in self.parameters:
            expr = self._make_room(name, expr)
        if not known or known.expr is not expr:
            self.parameters[name] = known.expr if known else None
        is_float = bool(known and known.is_float)
        return Tensor(Term(expr, is_array=bool(known and known.is_array), is_mixed=not is_float))

    def _make_room(self, name: str, old: ast.expr) -> ast.expr:
        """An attribute takes the name, where a constructor's argument of that name has another value."""
        other = name + "_init"
        while other in self.parameters:
            other += "_"
        old.id, self.parameters[other] = other, self.parameters[name]  # type: ignore[attr-defined]
        if name in self.given:
            self.notes.append(f"{name} is the attribute. The argument that it starts from is {other}.")
        self._made["name", name] = ast.Name(name)
        return self._made["name", name]

    def free(self, name: str) -> Tensor:
        """A parameter that nothing gives a value."""
        self.parameters.setdefault(name, None)
        return Tensor(Term(self.shared(("name", name), ast.Name(name)), is_mixed=True))

    def call(self, callee: Value, args: list[Value], keywords: Keywords) -> Value:
        self.spend()
        match callee:
            case Dotted(name):
                return self.imported(name, args, keywords)
            case Native():
                return callee.call(args, keywords)
            case Closure():
                return self._enter(callee, self.arguments(callee, args, keywords))
            case Class():
                return self.build(Instance(callee), args, keywords)
            case Instance():
                return self.call(self.forward(callee), args, keywords)
            case Unknown(error):
                raise error
        raise Error("something that is no function is called.", "For a product, put * before '('.")

    def arguments(self, closure: Closure, args: list[Value], keywords: Keywords) -> Keywords:
        signature = closure.code.args
        names = [each.arg for each in signature.posonlyargs + signature.args]
        known = names + [each.arg for each in signature.kwonlyargs]
        values = dict(zip(names, args))
        spare = {key: value for key, value in keywords.items() if key not in known}
        is_clash = not values.keys().isdisjoint(keywords)
        values = closure.defaults | values | {key: keywords[key] for key in keywords if key not in spare}
        is_over = (len(args) > len(names) and not signature.vararg) or (spare and not signature.kwarg)
        if is_clash or is_over or len(values) < len(known):
            raise Error(
                f"{closure.name} was given the wrong arguments.", f"It takes {', '.join(known) or 'none'}."
            )
        if signature.vararg:
            values[signature.vararg.arg] = Items(tuple(args[len(names) :]))
        return values | ({signature.kwarg.arg: spare} if signature.kwarg else {})

    def _enter(self, closure: Closure, values: Keywords) -> Value:
        if self._calls >= _CALL_DEPTH:
            cause = f"{closure.name} is recursive, or its calls are nested more than {_CALL_DEPTH} deep."
            raise PastLimit(Error(cause, "Write it out."))
        scope = Scope(closure.scope.source, closure.scope, closure.owner)
        self.store |= {(scope, name): value for name, value in values.items()}
        self.store[scope, RECEIVER] = next((values[each.arg] for each in closure.code.args.args), None)
        self.notes += filter(None, [closure.note])
        self._calls += 1
        try:
            body = closure.code.body
            result = self.run(body, scope) if isinstance(body, list) else self.read(body, scope)
        finally:
            self._calls -= 1
        if closure.kind == "custom_gradient" and isinstance(result, Items) and result.values:
            return result.values[0]
        return closure.finish(result) if closure.finish else result

    def member(self, classes: list[Class], name: str) -> Value:
        for each in classes:
            if (each, name) in self.store:
                return self.store[each, name]
            with suppress(KeyError):
                if each.live:
                    return each.live(name)
        raise KeyError(name)

    def has(self, kind: Class, name: str) -> bool:
        with suppress(KeyError):
            return self.member(kind.lineage, name) is not None
        return False

    def _bound(self, found: Value, owner: Instance | Class) -> Value:
        if not isinstance(found, Closure) or found.kind == "staticmethod":
            return found
        if found.kind == "property":
            return self.call(found, [owner], {})
        if isinstance(owner, Class) and found.kind != "classmethod":
            return found
        return Native(lambda args, keywords: self.call(found, [owner, *args], keywords))

    def forward_name(self, instance: Instance) -> str | None:
        kind = instance.kind
        name = next((n for n in FORWARDS if self.has(kind, n) or (instance, n) in self.store), None)
        if name or (instance, BASE_LAYER) in self.store:
            return name
        if name := self.likely_forward(kind):
            self.notes.append(f"{kind.name} has no forward, and its method {name} is taken.")
        return name

    def likely_forward(self, kind: Class) -> str | None:
        """A method with a usual name, or else the only one that takes an input and is no derivative."""
        others = [name for name in kind.methods if not name.startswith("_") and not DERIVATIVE.search(name)]
        names = (*LIKELY_FORWARDS, *(others if len(others) == 1 else ()))
        return next((each for each in names if self.has(kind, each)), None)

    def forward(self, instance: Instance) -> Value:
        if name := self.forward_name(instance):
            return self.attribute(instance, name)
        if (instance, BASE_LAYER) in self.store:
            return self.store[instance, BASE_LAYER]
        raise Error(
            f"{instance.kind.name} has no forward.",
            "Paste its base class too, or name a method as FILE:CLASS.METHOD.",
        )

    def build(self, instance: Instance, args: list[Value], keywords: Keywords) -> Instance:
        if hook := next((each for each in _HOOKS if self.has(instance.kind, each)), None):
            raise Error(f"{instance.kind.name}'s {hook} cannot be read.", "Take it out.")
        if self.has(instance.kind, "__init__"):
            self.call(self.attribute(instance, "__init__"), args, keywords)
        elif not self._base_layer(instance, args, keywords):
            fields = [name for each in reversed(instance.kind.lineage) for name in each.fields]
            self.store |= {
                (instance, key): value for key, value in (dict(zip(fields, args)) | keywords).items()
            }
        for step, inputs in (("__post_init__", []), ("setup", []), ("build", [_SHAPE])):
            if self.has(instance.kind, step):
                self.call(self.attribute(instance, step), list(inputs), {})
        instance.is_built = True
        self.spend(len(self.store) // 10)
        for (holder, name), value in list(self.store.items()):
            if holder is instance and name.isidentifier():
                self.store[holder, name] = self._kept(instance, name, value)
        return instance

    def _kept(self, instance: Instance, name: str, value: Value) -> Value:
        """An attribute as the built object holds it."""
        kept = self.parameter(name, value) if instance is self.subject else value
        if isinstance(kept, Tensor):
            self.state.add(kept)
        return kept

    def _base_layer(self, instance: Instance, args: list[Value], keywords: Keywords) -> bool:
        """Whether the class extends one of a framework's activations, which is then made."""
        for base in map(full_name, instance.kind.imported_bases()):
            if base == "Activation" and args and isinstance(args[0], Closure | Dotted):
                base = "keras.layers.Activation"  # whose import was not pasted
            if (base in rows() and rows()[base].is_layer) or base.endswith(".Sequential"):
                layer = cast(Native, self.imported(base, args, keywords))
                self.store |= {(instance, key): value for key, value in layer.attributes.items()}
                remade = Native(partial(self._as_it_is_now, instance, base, list(layer.attributes)))
                self.store[instance, BASE_LAYER] = remade if layer.attributes else layer
                return True
        return False

    def _as_it_is_now(
        self, instance: Instance, base: str, names: list[str], args: list[Value], keywords: Keywords
    ) -> Value:
        """A framework's layer reads its attributes when it is called. PReLU's weight replaces its init."""
        values = {"init" if name == "weight" else name: self.store[instance, name] for name in names}
        return self.call(self.imported(base, [], values), args, keywords)

    def attribute(self, owner: Value, name: str) -> Value:
        match owner:
            case Unknown():
                return owner
            case Dotted(module) if name in _CONSTANTS and is_known(module):
                return Tensor(self.constant(_CONSTANTS[name]))
            case Dotted(module):
                return None if name == "newaxis" else Dotted(f"{module}.{name}")
            case Tensor():
                return self._of_array(owner, name)
            case Instance():
                return self._of_instance(owner, name)
            case Super(instance, after):
                lineage = instance.kind.lineage
                with suppress(KeyError):
                    return self._bound(self.member(lineage[lineage.index(after) + 1 :], name), instance)
                if name in FORWARDS and (instance, BASE_LAYER) in self.store:
                    return self.store[instance, BASE_LAYER]
                if _INHERITED.fullmatch(name):
                    return Native(partial(self._inherited, instance, name))
            case Class():
                with suppress(KeyError):
                    return self._bound(self.member(owner.lineage, name), owner)
                if name == "apply":
                    return self.applied(owner)
            case Native(_, attributes) if name in attributes:
                return attributes[name]
            case Native() if name in FORWARDS:
                return owner
        error = Error(f"the attribute {excerpt(name)} cannot be read.", "Put its value in its place.")
        if name not in _READING:
            self.spoil(owner, error)
        raise error

    def applied(self, kind: Class) -> Value:
        """`apply` of an autograd Function."""
        self.notes.append(f"the slopes are those of {kind.name}'s forward. Its backward is not read.")
        forward = self.attribute(kind, "forward")
        context: list[Value] = [] if self.has(kind, "setup_context") else [Instance(Class("ctx", []))]
        return Native(lambda args, keywords: self.call(forward, [*context, *args], keywords))

    def _of_array(self, owner: Tensor, name: str) -> Value:
        if name in ("data", "value"):
            return self.method(owner, "detach", [], {})
        if name == "real":
            return owner
        if name == "dtype" and isinstance(held := self.held(owner), Term):
            return Dotted(f"dtype.{held.dtype}")
        if name in ("dtype", "device"):
            return Dotted("device")
        if name in ("shape", "ndim", "size", "dim", "numel"):
            return _SHAPE
        if name.startswith("_"):
            raise Error(f"{excerpt(name)} has no place in a formula.", "Use arithmetic and functions.")
        return Native(partial(self.method, owner, name))

    def _of_instance(self, owner: Instance, name: str) -> Value:
        if (owner, name) in self.store:
            return self.store[owner, name]
        with suppress(KeyError):
            found = self._held_or_inherited(owner, name)
            if isinstance(found, Tensor | bool | None) and owner.is_built:
                found = self.store[owner, name] = self._kept(owner, name, found)
            return found
        if _INHERITED.fullmatch(name):
            return Native(partial(self._inherited, owner, name))
        if name == "training":
            self.notes.append(f"{owner.kind.name} is read as in evaluation, where training is False.")
            return False
        if owner is not self.subject or owner.live:
            raise Error(f"{owner.kind.name} does not set {excerpt(name)}.", "Paste the code that does.")
        return self.free(name)

    def _held_or_inherited(self, owner: Instance, name: str) -> Value:
        with suppress(KeyError):
            if owner.live:
                return owner.live(name)
        return self._bound(self.member(owner.kind.lineage, name), owner)

    def _inherited(self, instance: Instance, name: str, args: list[Value], keywords: Keywords) -> Value:
        """What a layer inherits from its framework."""
        if name == "__init__":
            self._base_layer(instance, args, keywords)
        elif name in ("register_buffer", "register_parameter"):
            key, value = [*args, *keywords.values(), None, None][:2]
            self.set_attribute(instance, str(key), value)
        elif name.startswith("add_"):
            start = keywords.get("initializer", "random")
            return self.imported("keras.initializers.get", [start], {})
        elif name == "param" and len(args) > 1 and isinstance(args[0], str):
            start = (
                args[1] if isinstance(args[1], Tensor) else self.call(args[1], [_SHAPE, *args[2:]], keywords)
            )
            return self._kept(instance, args[0], start) if instance.is_built else start
        return None

    def set_attribute(self, owner: Value, name: str, value: Value) -> None:
        if isinstance(owner, Tensor):
            if name == "data":
                self.in_place(owner, value)
        elif not isinstance(owner, Instance | Class):
            raise Error(
                f"the attribute {excerpt(name)} of something imported is set.", "Pass it as an argument."
            )
        elif isinstance(owner, Instance) and any(name in each.setters for each in owner.kind.lineage):
            raise Error(f"the setter of {excerpt(name)} cannot be read.", "Use a plain attribute.")
        elif isinstance(old := self.store.get((owner, name)), Tensor) and old in self.state:
            # Keeping the input for the backward pass is harmless. Anything else is state.
            error = Error(f"{excerpt(name)} changes from one call to the next.", "Make it a constant.")
            if not self.term(value).varies:
                raise error
            if isinstance(old.initial, Term) and isinstance(old.initial.expr, ast.Name):
                self.carried[old.initial.expr] = error
            self.store[owner, name] = value
        elif owner is self.subject and not owner.is_built and name in self.given:
            self.store[owner, name] = self.parameter(name, value)  # so that what is made from it follows
        else:
            self.store[owner, name] = value
