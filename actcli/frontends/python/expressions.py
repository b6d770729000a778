"""The value of an expression, and calls of any value."""

import ast
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from actcli.errors import Error, excerpt
from actcli.frontends import frameworks
from actcli.frontends.formula.names import CONSTANTS, FUNCTIONS
from actcli.frontends.formula.syntax import SIGNS
from actcli.frontends.python import arrays, operators, terms
from actcli.frontends.python.branches import Fork, attempt, joined
from actcli.frontends.python.environment import Environment, PastLimit, Untracked
from actcli.frontends.python.library import Library
from actcli.frontends.python.objects import Objects
from actcli.frontends.python.special.builtins import fixed_integer
from actcli.frontends.python.values import (
    Class,
    Closure,
    Dotted,
    Instance,
    Items,
    Keywords,
    Native,
    Scope,
    Super,
    Tensor,
    Unknown,
    Value,
)

_CALL_DEPTH = 30
_NN = {"jax": "flax.linen", "mlx": "mlx.nn"}  # in code that names only that framework
_CHANGING = re.compile(
    r".*[a-z\d]_|put\w*|place|copyto|fill\w*|sort|shuffle|assign\w*|setattr|exec|\w*dropout"
    r"|rrelu|__i\w+__|register_\w*hook|set_grad_enabled"
)


def last_word(part: ast.AST) -> str:
    """Of a name, with or without a prefix."""
    return part.attr if isinstance(part, ast.Attribute) else part.id if isinstance(part, ast.Name) else ""


def may_change(part: ast.AST) -> bool:
    """Whether this step, by its look, may do more than give a value."""
    if isinstance(part, ast.Call):
        has_flag = part.args and any(keyword.arg in ("out", "inplace") for keyword in part.keywords)
        return bool(has_flag or _CHANGING.fullmatch(last_word(part.func)))
    is_stored = isinstance(part, ast.Subscript | ast.Attribute) and isinstance(part.ctx, ast.Store)
    return is_stored or isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.AugAssign)


class Evaluator:
    """Gives an expression's value. What cannot be read is an Unknown, which fails only when it is used.

    Args:
        run: follows the statements of a function that is called, and gives what they return.
    """

    def __init__(self, env: Environment, run: Callable[[Sequence[ast.stmt], Scope], Value]) -> None:
        self._env, self._run = env, run
        self.library = Library(env, self.evaluate, self.call)
        self.objects = Objects(env, self.library, self.call)
        self.variable: str | None = "x"  # of loose statements; a function's is its argument
        self._depth = 0

    def evaluate(self, part: ast.expr, scope: Scope) -> Value:
        self._env.spend()
        try:
            return _HANDLERS.get(type(part), Evaluator._refuse)(self, part, scope)
        except Error as error:
            error = scope.source.placed(error, part.lineno)
            if isinstance(error, Untracked) or may_change(part):
                raise Untracked(error.cause.marked, error.mend) from None
            return Unknown(error)

    def _refuse(self, part: ast.expr, scope: Scope) -> Value:
        kind = Untracked if any(map(may_change, ast.walk(part))) else Error
        cause = f"{excerpt(scope.source.piece(part))} has no place in a formula."
        raise kind(cause, "Use numbers, x, arithmetic, comparisons and functions.")

    # Names.

    def lookup(self, name: str, scope: Scope | None, undefined: Callable[[str], Value]) -> Value:
        while scope:
            if (scope, name) in self._env.variables:
                return self._env.variables[scope, name]
            with suppress(KeyError):
                if scope.live:
                    return scope.live(name)
            scope = scope.parent
        return undefined(name)

    def callee(self, part: ast.expr, scope: Scope) -> Value:
        """What is called or extended. There, a name that nothing defines is no parameter."""
        return (
            self.lookup(part.id, scope, Dotted) if isinstance(part, ast.Name) else self.evaluate(part, scope)
        )

    def _name(self, part: ast.Name, scope: Scope) -> Value:
        return self.lookup(part.id, scope, self._undefined)

    def _undefined(self, name: str) -> Value:
        if name == self.variable:
            return self._env.read_x()
        if name in CONSTANTS:
            return Tensor(terms.named_constant(name))
        if name == "self":
            self.objects.subject = self.objects.subject or Instance(Class("the class", []), is_built=True)
            return self.objects.subject
        is_function = name in FUNCTIONS or name in ("float", "int", "bool", "complex")
        if is_function and name not in self._env.parameters.given:
            return Dotted(name)
        return self._env.free_parameter(name)

    def _undefined_prefix(self, name: str) -> Value:
        if name == "nn" and self._env.home in _NN:
            return Dotted(_NN[self._env.home])
        return Dotted(frameworks.PREFIXES[name]) if name in frameworks.PREFIXES else self._undefined(name)

    def _attribute(self, part: ast.Attribute, scope: Scope) -> Value:
        if isinstance(part.value, ast.Name):
            owner = self.lookup(part.value.id, scope, self._undefined_prefix)
        else:
            owner = self.evaluate(part.value, scope)
        return self.objects.attribute(owner, part.attr)

    def assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name() if isinstance(value, Items) and value.is_iterator:
                used_up = Error("an iterator is kept, which one loop uses up.", "Put list() around it.")
                self.assign(target, Unknown(used_up), scope)
            case ast.Name(id=name):
                self._env.variables[scope, name] = value
            case ast.Attribute(value=owner, attr=name):
                self.objects.set_attribute(self.evaluate(owner, scope), name, value)
            case ast.Subscript(value=whole, slice=index):
                arrays.set_item(self._env, self.evaluate(whole, scope), self.evaluate(index, scope), value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                for inner, item in zip(targets, _unpacked(value, targets)):
                    self.assign(inner.value if isinstance(inner, ast.Starred) else inner, item, scope)

    def _walrus(self, part: ast.NamedExpr, scope: Scope) -> Value:
        if not scope.source.is_code:
            return self._refuse(part, scope)
        value = self.evaluate(part.value, scope)
        self.assign(part.target, value, scope)
        return value

    # Literals and containers.

    def _constant(self, part: ast.Constant, scope: Scope) -> Value:
        if isinstance(part.value, bool | str | None):
            return part.value
        if isinstance(part.value, int | float):
            number = scope.source.number(part)
            return Tensor(terms.constant(int(number) if isinstance(part.value, int) else number))
        return arrays.EVERY_ELEMENT if part.value is ... else self._refuse(part, scope)

    def _slice(self, part: ast.Slice, scope: Scope) -> Value:
        bounds = [
            bound and fixed_integer(self._env, self.evaluate(bound, scope))
            for bound in (part.lower, part.upper, part.step)
        ]
        if bounds[2] == 0:
            return self._refuse(part, scope)
        return slice(*bounds)

    def _subscript(self, part: ast.Subscript, scope: Scope) -> Value:
        return arrays.item(self._env, self.evaluate(part.value, scope), self.evaluate(part.slice, scope))

    def _items(self, part: ast.Tuple | ast.List, scope: Scope) -> Value:
        return Items(tuple(self._spread(part.elts, scope)))

    def _spread(self, parts: list[ast.expr], scope: Scope) -> list[Value]:
        """Their values, with each *list written out."""
        values: list[Value] = []
        for part in parts:
            if not isinstance(part, ast.Starred):
                values.append(self.evaluate(part, scope))
            elif isinstance(items := self.evaluate(part.value, scope), Items):
                self._env.spend(len(items.values))
                values += items.values
            else:
                raise Error(f"{excerpt(scope.source.piece(part))} cannot be read.", "Write its items out.")
        return values

    def _set(self, part: ast.Set, scope: Scope) -> Value:
        """As the keys of a mapping, which `in` can search but no loop goes through."""
        items = self._spread(part.elts, scope)
        is_simple = all(isinstance(item, Tensor | str | bool | None) for item in items)
        return dict.fromkeys(items) if is_simple else self._refuse(part, scope)

    def _dict(self, part: ast.Dict, scope: Scope) -> Value:
        keys = [key.value for key in part.keys if isinstance(key, ast.Constant)]
        if len(keys) < len(part.keys):
            return self._refuse(part, scope)
        return {key: self.evaluate(value, scope) for key, value in zip(keys, part.values)}

    def _comprehension(self, part: ast.ListComp | ast.GeneratorExp, scope: Scope) -> Value:
        """Over a fixed list, or over the elements of an array."""
        loop, *more = part.generators
        if more or loop.ifs or not scope.source.is_code:
            return self._refuse(part, scope)
        whole, inner = self.evaluate(loop.iter, scope), Scope(scope.source, scope)

        def element(item: Value) -> Value:
            self.assign(loop.target, item, inner)
            return self.evaluate(part.elt, inner)

        if isinstance(whole, Items):
            return Items(tuple(map(element, whole.values)), is_iterator=isinstance(part, ast.GeneratorExp))
        term = self._env.term(whole)
        return arrays.as_list(self._env, element(Tensor(term))) if term.varies else self._refuse(part, scope)

    # Operators.

    def _unary(self, part: ast.UnaryOp, scope: Scope) -> Value:
        return operators.unary(self._env, part.op, self.evaluate(part.operand, scope), scope.source)

    def _binary(self, part: ast.BinOp, scope: Scope) -> Value:
        chain = [part]  # a long sum is too deep for recursion
        while isinstance(chain[-1].left, ast.BinOp):
            chain.append(chain[-1].left)
        result = self.evaluate(chain[-1].left, scope)
        for step in reversed(chain):
            right = self.evaluate(step.right, scope)  # even after a failure, since it may change something
            outcome = attempt(partial(operators.binary, self._env, step.op, result, right, scope.source))
            result = (
                Unknown(scope.source.placed(outcome, step.lineno)) if isinstance(outcome, Error) else outcome
            )
        return result

    def _logical(self, part: ast.BoolOp, scope: Scope) -> Value:
        result = self.evaluate(part.values[0], scope)
        for operand in part.values[1:]:
            right = partial(self.evaluate, operand, scope)
            result = operators.logical(self._env, SIGNS[type(part.op)], result, right)
        return result

    def _compare(self, part: ast.Compare, scope: Scope) -> Value:
        sides = [self.evaluate(side, scope) for side in (part.left, *part.comparators)]
        result: Value = True
        for op, left, right in zip(part.ops, sides, sides[1:]):
            test = partial(operators.compare, self._env, op, left, right)
            result = operators.logical(self._env, "and", result, test)
        return result

    def _choice(self, part: ast.IfExp, scope: Scope) -> Value:
        def last_case(forks: list[Fork]) -> Value:
            rest: ast.expr = part
            while isinstance(rest, ast.IfExp):
                truth = operators.decided(self._env, self.evaluate(rest.test, scope))
                if not isinstance(truth, bool):
                    forks.append(Fork(self._env, truth, partial(self.evaluate, rest.body, scope)))
                rest = rest.body if truth is True else rest.orelse
            return self.evaluate(rest, scope)

        return joined(last_case)

    # Functions.

    def closure(self, code: ast.FunctionDef | ast.Lambda, scope: Scope) -> Closure:
        function = Closure(code, scope, {}, code.name if isinstance(code, ast.FunctionDef) else "lambda")
        defaults = [
            *zip(reversed(function.positional), reversed(code.args.defaults)),
            *zip(function.keyword_only, code.args.kw_defaults),
        ]
        function.defaults = {name: self.evaluate(default, scope) for name, default in defaults if default}
        return function

    def call(self, callee: Value, args: list[Value], keywords: Keywords) -> Value:
        """Call any value: a function of the code or of a library, a class, or a layer."""
        self._env.spend()
        match callee:
            case Dotted(name):
                return self.library.call(name, args, keywords)
            case Native():
                return callee.call(args, keywords)
            case Closure():
                return self._enter(callee, callee.bind(args, keywords))
            case Class():
                return self.objects.build(Instance(callee), args, keywords)
            case Instance():
                return self.call(self.objects.forward(callee), args, keywords)
            case Unknown(error):
                raise error
        raise Error("something that is no function is called.", "For a product, put * before '('.")

    def _enter(self, function: Closure, arguments: Keywords) -> Value:
        if self._depth >= _CALL_DEPTH:
            cause = f"{function.name} is recursive, or its calls are nested more than {_CALL_DEPTH} deep."
            raise PastLimit(Error(cause, "Write it out."))
        receiver = arguments[function.positional[0]] if function.positional else None
        scope = Scope(function.scope.source, function.scope, function.owner, receiver)
        self._env.variables |= {(scope, name): value for name, value in arguments.items()}
        self._depth += 1
        try:
            body = function.code.body
            result = self._run(body, scope) if isinstance(body, list) else self.evaluate(body, scope)
        finally:
            self._depth -= 1
        for finish in function.finishers:
            result = finish(result)
        return result

    def _call(self, part: ast.Call, scope: Scope) -> Value:
        callee = self.callee(part.func, scope)
        if callee == Dotted("super"):
            return self._super(part, scope)
        args, keywords = self._spread(part.args, scope), self._keywords(part, scope)
        written = excerpt(scope.source.piece(part.func))
        if isinstance(callee, Tensor):
            raise Error(
                f"{written} is no function that is defined here.", "Paste its definition, or put * after it."
            )
        try:
            return self.call(callee, args, keywords)
        except Error as error:
            if self._has_unknown_prefix(part) and any(isinstance(arg, Tensor) for arg in args):
                raise Error(f"the prefix of {written} is not known.", "Paste its import too.") from None
            for value in _may_have_changed(callee, args, keywords):
                self._env.invalidate(value, scope.source.placed(error, part.lineno))
            raise

    def _keywords(self, part: ast.Call, scope: Scope) -> Keywords:
        keywords: Keywords = {}
        for keyword in part.keywords:
            value = self.evaluate(keyword.value, scope)
            if keyword.arg:
                keywords[keyword.arg] = value
            elif isinstance(value, dict):
                keywords |= value
            else:
                raise Error(f"{excerpt(scope.source.piece(keyword.value))} cannot be read.", "Write it out.")
        return keywords

    def _has_unknown_prefix(self, part: ast.Call) -> bool:
        """In T.tanh(x), T was taken for a parameter."""
        match part.func:
            case ast.Attribute(value=ast.Name(id=prefix)):
                return prefix in self._env.parameters.unset()
        return False

    def _super(self, part: ast.Call, scope: Scope) -> Value:
        named = self.callee(part.args[0], scope) if part.args else None
        after = named if isinstance(named, Class) else scope.owner
        if after and isinstance(scope.receiver, Instance) and after in scope.receiver.cls.lineage:
            return Super(scope.receiver, after)
        raise Error("super() stands outside its class.", "Paste the whole class.")


def _unpacked(value: Value, targets: list[ast.expr]) -> Sequence[Value]:
    has_star = any(isinstance(target, ast.Starred) for target in targets)
    if isinstance(value, Items) and len(value.values) == len(targets) and not has_star:
        return value.values
    split = Unknown(Error("an array is split into parts.", "Write it for one element."))
    return [value if isinstance(value, Unknown) else split] * len(targets)


def _may_have_changed(callee: Value, args: list[Value], keywords: Keywords) -> list[Value]:
    """The arguments that a call may have changed, if it was not followed to its end."""
    if not isinstance(callee, Dotted):
        return [*args, *keywords.values()]
    if frameworks.root(callee.name) in ("numpy", "scipy"):  # which take `out` by position
        return args[1:]
    is_foreign = "." in callee.name and not frameworks.is_known(callee.name)
    return [arg for arg in args if is_foreign and isinstance(arg, Items)]


_HANDLERS: dict[type, Callable[..., Value]] = {
    ast.Name: Evaluator._name,
    ast.Attribute: Evaluator._attribute,
    ast.NamedExpr: Evaluator._walrus,
    ast.Constant: Evaluator._constant,
    ast.Slice: Evaluator._slice,
    ast.Subscript: Evaluator._subscript,
    ast.Tuple: Evaluator._items,
    ast.List: Evaluator._items,
    ast.Set: Evaluator._set,
    ast.Dict: Evaluator._dict,
    ast.ListComp: Evaluator._comprehension,
    ast.GeneratorExp: Evaluator._comprehension,
    ast.UnaryOp: Evaluator._unary,
    ast.BinOp: Evaluator._binary,
    ast.BoolOp: Evaluator._logical,
    ast.Compare: Evaluator._compare,
    ast.IfExp: Evaluator._choice,
    ast.Lambda: Evaluator.closure,
    ast.Call: Evaluator._call,
}
