"""Python's expressions."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from types import EllipsisType

from actcli.errors import Error, excerpt
from actcli.frontends.formula.names import CONSTANTS, FUNCTIONS, PREFIXES
from actcli.frontends.python.arrays import Keywords
from actcli.frontends.python.memory import Untracked
from actcli.frontends.python.operators import Operators
from actcli.frontends.python.values import (
    RECEIVER,
    Class,
    Closure,
    Dotted,
    Instance,
    Items,
    Scope,
    Super,
    Tensor,
    Unknown,
    Value,
)

_NN = {"jax": "flax.linen", "mlx": "mlx.nn"}

_CHANGING = re.compile(r".*[a-z]_|put\w*|place|copyto|fill\w*|sort|shuffle|assign\w*|setattr|exec|\w*dropout")


def changes(part: ast.AST) -> bool:
    """Whether this step, by its look, may do more than give a value."""
    if isinstance(part, ast.Call):
        has_flag = part.args and any(each.arg in ("out", "inplace") for each in part.keywords)
        name = getattr(part.func, "attr", None) or getattr(part.func, "id", "")
        return bool(has_flag or _CHANGING.fullmatch(name))
    is_stored = isinstance(part, ast.Subscript | ast.Attribute) and isinstance(part.ctx, ast.Store)
    return is_stored or isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.AugAssign)


class Expressions(Operators):
    variable_name: str | None = "x"  # of loose statements; a function's is its argument

    def read(self, part: ast.expr, scope: Scope) -> Value:
        self.spend()
        try:
            return self._value(part, scope)
        except Error as error:
            error = scope.source.placed(error, part.lineno)
            if isinstance(error, Untracked) or changes(part):
                raise Untracked(error.cause.marked, error.mend) from None
            return Unknown(error)

    def _value(self, part: ast.expr, scope: Scope) -> Value:
        match part:
            case ast.Constant(value=bool() | str() | None as value):
                return value
            case ast.Constant(value=int() | float() as value):
                number = scope.source.number(part)
                return Tensor(self.constant(int(number) if isinstance(value, int) else number))
            case ast.Slice(lower=None, upper=None, step=None) | ast.Constant(value=EllipsisType()):
                return None  # as an index, all of it
            case ast.Name(id=name):
                return self.lookup(name, scope, self._undefined)
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                return self.attribute(self.lookup(name, scope, self._prefix), attribute)
            case ast.Attribute(value=owner, attr=attribute):
                return self.attribute(self.read(owner, scope), attribute)
            case ast.UnaryOp(op=op, operand=operand):
                return self.unary(op, self.read(operand, scope), scope)
            case ast.BinOp(left=left, op=op, right=right):
                return self.binary(op, self.read(left, scope), self.read(right, scope), scope)
            case ast.BoolOp(op=op, values=values):
                result = self.read(values[0], scope)
                for each in values[1:]:
                    result = self.logical(op, result, partial(self.read, each, scope))
                return result
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [self.read(side, scope) for side in (left, *others)]
                result = True
                for test in zip(ops, sides, sides[1:]):
                    result = self.logical(ast.And(), result, partial(self.compare, *test))
                return result
            case ast.IfExp(test=test, body=body, orelse=otherwise):
                if isinstance(truth := self.decided(self.read(test, scope)), bool):
                    return self.read(body if truth else otherwise, scope)
                return self.branch(
                    truth, partial(self.read, body, scope), partial(self.read, otherwise, scope)
                )
            case ast.Call():
                return self._call(part, scope)
            case ast.Lambda():
                return self.closure(part, scope)
            case ast.NamedExpr(target=ast.Name(id=name), value=value) if scope.source.is_code:
                self.store[scope, name] = result = self.read(value, scope)
                return result
            case ast.Tuple(elts=items) | ast.List(elts=items) | ast.Set(elts=items):
                return Items(tuple(self.read(each, scope) for each in items))
            case ast.Dict(keys=keys, values=values) if all(isinstance(key, ast.Constant) for key in keys):
                return {
                    getattr(key, "value", None): self.read(each, scope) for key, each in zip(keys, values)
                }
            case ast.Subscript(value=whole, slice=index):
                return self.item(self.read(whole, scope), self.read(index, scope))
            case ast.ListComp(
                elt=element, generators=[ast.comprehension(target=ast.Name(id=name), iter=whole, ifs=[])]
            ) if scope.source.is_code and (term := self.term(self.read(whole, scope))).varies:
                inner = Scope(scope.source, scope)
                self.store[inner, name] = Tensor(term)
                return self.listed(self.read(element, inner))
        raise (Untracked if any(map(changes, ast.walk(part))) else Error)(
            f"{excerpt(scope.source.piece(part))} has no place in a formula.",
            "Use numbers, x, arithmetic, comparisons and functions.",
        )

    def closure(self, code: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure:
        signature = code.args
        pairs = [
            *zip(reversed(signature.posonlyargs + signature.args), reversed(signature.defaults)),
            *zip(signature.kwonlyargs, signature.kw_defaults),
        ]
        defaults = {name.arg: self.read(default, scope) for name, default in pairs if default}
        return Closure(code, scope, defaults, getattr(code, "name", "lambda"))

    def lookup(self, name: str, scope: Scope | None, undefined: Callable[[str], Value]) -> Value:
        while scope:
            if (scope, name) in self.store:
                return self.store[scope, name]
            with suppress(KeyError):
                if scope.live:
                    return scope.live(name)
            scope = scope.parent
        return undefined(name)

    def _undefined(self, name: str) -> Value:
        if name == self.variable_name:
            return self.variable()
        if name in CONSTANTS:
            return Tensor(self.constant(name))
        if name == "self":
            self.subject = self.subject or Instance(Class("the class", []), is_built=True)
            return self.subject
        is_function = name in FUNCTIONS or name in ("float", "int", "bool", "complex")
        return Dotted(name) if is_function and name not in self.given else self.free(name)

    def _prefix(self, name: str) -> Value:
        if name == "nn" and self.home in _NN:
            return Dotted(_NN[self.home])
        return Dotted(PREFIXES[name]) if name in PREFIXES else self._undefined(name)

    def base(self, part: ast.expr, scope: Scope) -> Value:
        """In this place, a name that nothing defines is no parameter."""
        return self.lookup(part.id, scope, Dotted) if isinstance(part, ast.Name) else self.read(part, scope)

    def _call(self, call: ast.Call, scope: Scope) -> Value:
        callee = self.base(call.func, scope)
        if callee == Dotted("super"):
            return self._super(call, scope)
        args: list[Value] = []
        keywords: Keywords = {}
        for each in call.args:
            value = self.read(each.value if isinstance(each, ast.Starred) else each, scope)
            if isinstance(each, ast.Starred) and not isinstance(value, Items):
                raise Error(
                    f"{excerpt(scope.source.piece(each))} cannot be read.", "Write the arguments out."
                )
            args += value.values if isinstance(each, ast.Starred) and isinstance(value, Items) else [value]
        for keyword in call.keywords:
            value = self.read(keyword.value, scope)
            if not keyword.arg and not isinstance(value, dict):
                raise Error(f"{excerpt(scope.source.piece(keyword.value))} cannot be read.", "Write it out.")
            keywords |= value if isinstance(value, dict) and not keyword.arg else {str(keyword.arg): value}
        written = excerpt(scope.source.piece(call.func))
        if isinstance(callee, Tensor):
            raise Error(
                f"{written} is no function that is defined here.", "Paste its definition, or put * after it."
            )
        try:
            return self.call(callee, args, keywords)
        except Error as error:
            prefix = getattr(getattr(call.func, "value", None), "id", None)
            is_unset = prefix in self.parameters and not (self.parameters[prefix] or prefix in self.given)
            if is_unset and any(isinstance(each, Tensor) for each in args):
                raise Error(f"the prefix of {written} is not known.", "Paste its import too.") from None
            # A function that was not followed to its end may have changed its arguments. So may numpy's,
            # which take `out` by position.
            if not isinstance(callee, Dotted) or (callee.name.startswith("numpy") and args[1:]):
                for value in args[1:] if isinstance(callee, Dotted) else (*args, *keywords.values()):
                    self.spoil(value, scope.source.placed(error, call.lineno))
            raise

    def _super(self, call: ast.Call, scope: Scope) -> Value:
        after = self.base(call.args[0], scope) if call.args else None
        after = after if isinstance(after, Class) else scope.owner
        instance = self.store.get((scope, RECEIVER))
        if after and isinstance(instance, Instance) and after in instance.kind.lineage:
            return Super(instance, after)
        raise Error("super() stands outside its class.", "Paste the whole class.")
