"""Which function of a text is meant, what its variable is, and what its parameters are."""

import ast
import re
from collections.abc import Callable, Collection

from actcli.errors import Error, excerpt, suggestion
from actcli.frontends.formula.form import Cast, Lowered, in_order, too_deep
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import halves, reductions
from actcli.frontends.python.arrays import Keywords
from actcli.frontends.python.dtypes import INPUT
from actcli.frontends.python.memory import PastLimit, Raised
from actcli.frontends.python.objects import DERIVATIVE, FORWARDS
from actcli.frontends.python.statements import Statements
from actcli.frontends.python.values import (
    Class,
    Closure,
    Instance,
    Items,
    Reduced,
    Scope,
    Tensor,
    Unknown,
    Value,
)

_USUAL_VARIABLES = ("z", "Z", "X", "u", "v", "t", "h", "input", "inputs", "features", "hidden_states")
_RECEIVERS = ("self", "cls", "ctx")


def read(source: Source, name: str | None = None, given: Collection[str] = ()) -> Lowered:
    """`name` picks a definition. `given` names the parameters that will be given a value."""
    first = Entry(given, source)
    try:
        lowered = first.lowered(lambda: first.of_text(source, name))
        if not (variable := first.other_variable()):
            return lowered
    except Error:
        if not (variable := first.other_variable()):
            raise
    second = Entry(given, source)
    second.variable_name = variable
    if variable not in _USUAL_VARIABLES:
        second.notes.append(f"{excerpt(variable)} is taken as the variable.")
    return second.lowered(lambda: second.of_text(source, name))


def _definitions(body: list[ast.stmt]) -> dict[str, ast.stmt]:
    found: dict[str, ast.stmt] = {}
    for statement in body:
        match statement:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                found[name] = statement
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found[name] = statement
    return found


def _ends_in_a_use(body: list[ast.stmt], definitions: Collection[str]) -> bool:
    """Whether definitions are followed by a formula in x, or by a layer with its arguments."""
    match body[-1]:
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in definitions and name[0].isupper():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return False
        case ast.Expr() | ast.Return():
            loose = [each for each in body[:-1] if not isinstance(each, ast.FunctionDef | ast.ClassDef)]
            return _mentions_x(body[-1:], ast.Load) and not _mentions_x(loose, ast.Store)
    return False


def _mentions_x(body: list[ast.stmt], use: type) -> bool:
    parts = ast.walk(ast.Module(body, []))
    return any(isinstance(part, ast.Name) and part.id == "x" and isinstance(part.ctx, use) for part in parts)


def _is_factory(code: ast.FunctionDef | ast.Lambda) -> bool:
    """Whether it takes the parameters and returns the function."""
    body: list[ast.stmt] = code.body if isinstance(code.body, list) else [ast.Return(code.body)]
    result = getattr(body[-1], "value", None)
    result = result.elts[0] if isinstance(result, ast.Tuple) and result.elts else result
    return isinstance(result, ast.Lambda) or getattr(result, "id", None) in _definitions(body)


def _takes_no_input(value: Value) -> bool:
    if not isinstance(value, Closure):
        return False
    signature = value.code.args
    return not (signature.posonlyargs or signature.args or signature.vararg or _is_factory(value.code))


def _is_static(method: Closure) -> bool:
    """A class may only group functions, which then have the input in place of self."""
    first = [each.arg for each in method.code.args.args[:1]]
    return method.kind == "staticmethod" or any(name in ("x", *_USUAL_VARIABLES) for name in first)


def _takes_only_self(code: ast.FunctionDef | ast.Lambda) -> bool:
    """Then the input is the constructor's first argument."""
    return [each.arg for each in code.args.args] == ["self"] and not code.args.vararg


def _as_class(body: list[ast.stmt]) -> list[ast.stmt]:
    """Methods that were pasted without their class get one."""
    methods: list[ast.stmt] = [
        each
        for each in body
        if isinstance(each, ast.FunctionDef)
        and [arg.arg for arg in each.args.args[:1]] in (["self"], ["ctx"])
    ]
    if len(methods) < 2:
        return body
    holder = ast.ClassDef("forward", [], [], methods, [], lineno=1)  # type: ignore[call-overload]
    return [*(each for each in body if each not in methods), holder]


class Entry(Statements):
    name: str | None = None

    def lowered(self, follow: Callable[[], Value]) -> Lowered:
        try:
            body = self._body(follow())
        except PastLimit as limit:
            raise limit.args[0] from None
        except RecursionError:
            raise too_deep() from None
        if self.slip and not self.has_read_x:
            raise self.slip
        # A check of something without a value, such as a number of channels, is beside the point.
        needs = [
            (condition, refusal)
            for condition, refusal in self.needs
            if not isinstance(refusal, Raised) or not self._unset(condition)
        ]
        return Lowered(
            body,
            "",
            self.parameters,
            self.name,
            tuple(dict.fromkeys(self.notes)),
            tuple(needs),
            frozenset(self.axes),
        )

    def _body(self, result: Value) -> ast.expr:
        if result is None and (self.subject, "output") in self.store:
            self.notes.append("it returns nothing, and its attribute output is taken.")
            result = self.store[self.subject, "output"]
        if result is None:
            raise Error("it returns nothing.", "End it with the value, or with a return.")
        if isinstance(result, Items) and len(result.values) > 1:
            self.notes.append(f"it returns {len(result.values)} things, of which the first is taken.")
            result = result.values[0]
        term = self.term(result)
        if self.inverts and self.takes_numbers:
            raise Error("~ of a condition is -1 or -2 in code that takes one number at a time.", "Write not.")
        if isinstance(term.layout, ast.expr):
            raise Error("it returns only the elements that a mask picks.", "Write it with where.")
        # The result is rounded to the input's type in any case.
        body = term.expr.value if isinstance(term.expr, Cast) and term.dtype == INPUT else term.expr
        body = halves.as_gated_unit(body)
        for part in in_order([body]):
            if reductions.is_shifted(part):
                raise reductions.refusal("max")
            if halves.is_half(part):
                raise halves.refusal()
            if part in self.carried:
                raise self.carried[part]
        return body

    def _unset(self, root: ast.expr) -> list[str]:
        names = [
            part.id for part in in_order([root]) if isinstance(part, ast.Name) and part.id not in self.given
        ]
        return [name for name in names if (default := self.parameters[name]) is None or self._unset(default)]

    def other_variable(self) -> str | None:
        """Without x, it is the one name that has no value, or the only usual one among those."""
        names = [name for name, default in self.parameters.items() if not default and name not in self.given]
        names = [name for name in names if name in _USUAL_VARIABLES] or ([] if self.subject else names)
        return names[0] if len(names) == 1 and self.variable_name and not self.has_read_x else None

    def of_text(self, source: Source, name: str | None) -> Value:
        scope, body = Scope(source), _as_class(source.body)
        self.store[scope, "__name__"] = "pasted"
        definitions = _definitions(body)
        if not name and (not definitions or _ends_in_a_use(body, definitions)):
            return self._of_statements(body, scope)
        self.variable_name = None
        self.run_module(body, scope)
        self.notes.clear()
        self.needs.clear()
        self.axes.clear()
        self.takes_numbers = self.inverts = False
        self.name = name = name or self._only(definitions, scope)
        first, *attributes = name.split(".")
        if (scope, first) not in self.store:
            known = ", ".join(list(definitions)[:20])
            raise Error(
                f"it defines no {excerpt(first)}. {suggestion(first, definitions)}".strip(),
                f"It has: {known or 'nothing'}.",
            )
        found = self.store[scope, first]
        if attributes and isinstance(found, Class):
            return self.of_class(found, attributes[0])
        return self.of_value(found)

    def _of_statements(self, body: list[ast.stmt], scope: Scope) -> Value:
        """Their value is what they return, or else that of the last one."""
        for each in body[:-1] if self.is_formula else ():
            if isinstance(each, ast.Expr) and not re.search(r"_\(|inplace|out=", scope.source.piece(each)):
                raise Error(f"{excerpt(scope.source.piece(each))} is not used.", "Assign it, or take it out.")
        match body[-1:]:
            case [ast.Expr(value=value)]:
                body = [*body[:-1], ast.copy_location(ast.Return(value), value)]
            case [ast.Assign(targets=[value]) | ast.AugAssign(target=value)]:
                body = [*body, ast.copy_location(ast.Return(value), value)]
        return self.of_value(self.run(body, scope))

    def _only(self, definitions: dict[str, ast.stmt], scope: Scope) -> str:
        """The one function that is neither there for the sake of another, nor named as a derivative."""
        values = {name: self.store.get((scope, name)) for name in definitions}
        names = [
            name
            for name, value in values.items()
            if (self._is_layer_class(value) if isinstance(value, Class) else not _takes_no_input(value))
        ]
        count, names = len(names), [name for name in names if not DERIVATIVE.search(name)] or names
        used = {
            part.id
            for name in names
            for part in ast.walk(definitions[name])
            if isinstance(part, ast.Name) and part.id != name
        }
        outermost = [name for name in names if name not in used] or names or list(definitions)
        if len(outermost) > 1:
            raise Error(
                f"it defines several functions: {', '.join(list(definitions)[:20])}.",
                f"Keep one, or name one of a file as FILE:{outermost[0]}.",
            )
        if count > 1:
            self.notes.append(f"of its {count} definitions, {outermost[0]} is taken.")
        return outermost[0]

    def _is_layer_class(self, kind: Class) -> bool:
        """Keras code often has a subclass of Activation that only names the function beside it."""
        has_forward = any(self.has(kind, name) for name in FORWARDS) or bool(self.likely_forward(kind))
        return has_forward or any(not base.endswith("Activation") for base in kind.imported_bases())

    def of_value(self, value: Value) -> Value:
        """Anything that can be called is applied to the variable."""
        match value:
            case Items((Closure() as first, _, *_)):
                self.notes.append("it gives several functions, of which the first is taken.")
                return self.of_value(first)
            case Tensor() | Unknown() | Items() | Reduced() | bool() | str() | None:
                return value
            case Class():
                return self.of_class(value)
            case Instance():
                return self.of_method(value, self.forward_name(value))
            case Closure(code=code) if code.args.args and code.args.args[0].arg in _RECEIVERS:
                self.subject = Instance(Class("the class", []), is_built=True)
                return self._applied(value, [self.subject])
            case Closure(code=code) if _is_factory(code):
                return self.of_value(self.call(value, [], self._parameters(value, 0)))
            case Closure():
                return self._applied(value, [])
        return self.call(value, [self.variable()], {})

    def of_class(self, kind: Class, method: str | None = None) -> Value:
        forward = self.attribute(kind, "forward") if self.has(kind, "forward") else None
        if isinstance(forward, Closure) and not method:
            first = [each.arg for each in forward.code.args.args[:1]]
            if first == ["ctx"] or any(base.endswith("Function") for base in kind.imported_bases()):
                self.applied(kind)
                return self._applied(
                    forward, [] if self.has(kind, "setup_context") else [Instance(Class("ctx", []))]
                )
        self.subject = instance = Instance(kind)
        constructor = self.attribute(kind, "__init__") if self.has(kind, "__init__") else None
        if not isinstance(constructor, Closure):
            return self.of_method(self.build(instance, [], {}), method or self.forward_name(instance))
        names = [each.arg for each in constructor.code.args.args[1:]]
        if names and isinstance(forward, Closure) and not method and _takes_only_self(forward.code):
            self.build(instance, [], self._parameters(constructor, 1, variable=names[0]))
            return self.call(forward, [instance], {})
        self.build(instance, [], self._parameters(constructor, 1))
        return self.of_method(instance, method or self.forward_name(instance))

    def of_method(self, instance: Instance, name: str | None) -> Value:
        found = self.attribute(instance.kind, name) if name and (instance, name) not in self.store else None
        if isinstance(found, Closure):
            return self._applied(found, [] if _is_static(found) else [instance])
        return self.call(self.attribute(instance, name) if name else instance, [self.variable()], {})

    def _parameters(self, closure: Closure, skipped: int, variable: str | None = None) -> Keywords:
        signature = closure.code.args
        names = [
            each.arg for each in (signature.posonlyargs + signature.args)[skipped:] + signature.kwonlyargs
        ]
        return {
            name: self.variable() if name == variable else self._argument(closure, name) for name in names
        }

    def _argument(self, closure: Closure, name: str) -> Value:
        if name in closure.defaults:
            return self.parameter(name, closure.defaults[name])
        return self.free(name)

    def _applied(self, closure: Closure, receivers: list[Value]) -> Value:
        """The variable is the argument x, if it has no default, and else the first."""
        signature = closure.code.args
        names = [each.arg for each in (signature.posonlyargs + signature.args)[len(receivers) :]]
        if not names:
            return self.call(closure, [*receivers, self.variable()], {})
        variable = "x" if "x" in names and "x" not in closure.defaults else names[0]
        return self.call(closure, receivers, self._parameters(closure, len(receivers), variable))
