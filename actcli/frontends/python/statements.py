"""Python's statements."""

import ast
import re
from collections.abc import Sequence
from functools import partial

from actcli.errors import Error, excerpt
from actcli.frontends.frameworks import rows
from actcli.frontends.python.expressions import Expressions, changes
from actcli.frontends.python.library import full_name
from actcli.frontends.python.loops import APPENDED, ElementLoop, element_loop
from actcli.frontends.python.memory import Raised
from actcli.frontends.python.values import (
    Class,
    Closure,
    Dotted,
    Instance,
    Items,
    Scope,
    Tensor,
    Term,
    Unknown,
    Value,
)

_NO_EFFECT = re.compile(
    r"print|warnings\.warn|(self\.)?_*log(ger|ging)?\.\w+|.*\b_?(log_api_usage|check_|assert_)\w*"
)
_KINDS = ("staticmethod", "classmethod", "property", "custom_gradient")
# Decorators that compile, register or document a function, and leave its values alone.
_PLAIN_DECORATOR = re.compile(
    r"n?jit|script(_method|_if_tracing)?|compile|function|vectorize|vmap|compact|dataclass|wraps|override|final"
    r"|custom_(fwd|jvp|vjp)|(weak_)?(module|script\w*)|\w*export|register\w*|use_kernel\w*|add_dispatch_support"
    r"|typechecked|jaxtyped|beartype|lru_cache|cache|ignore|unused|shape_type_conversion|jit_fuser"
)
_PLAIN_CONTEXT = re.compile(r"(name|variable)_scope|errstate|autocast|catch_warnings|record_function")
_CONSTRUCTS = {ast.For: "a for loop", ast.While: "a while loop", ast.Try: "a try statement"}


def _head(part: ast.expr) -> str:
    """The last word of what a decorator or a context calls."""
    while isinstance(part, ast.Call):
        part = part.args[0] if _word(part.func) == "partial" and part.args else part.func
    return _word(part)


def _word(part: ast.expr) -> str:
    return getattr(part, "attr", None) or getattr(part, "id", "")


def _leaves(statement: ast.stmt) -> bool:
    return any(isinstance(part, ast.Return) for part in ast.walk(statement))


class Statements(Expressions):
    def run(self, statements: Sequence[ast.stmt], scope: Scope) -> Value:
        """The value that they return. After an `if` that may return, the rest is followed on each side."""
        waiting = list(reversed(statements))
        while waiting:
            statement = waiting.pop()
            try:
                match statement:
                    case ast.Return(value=value):
                        return self.read(value, scope) if value else None
                    case ast.If(test=test, body=body, orelse=otherwise):
                        truth = self.decided(self.read(test, scope))
                        if isinstance(truth, bool):
                            waiting += reversed(body if truth else otherwise)
                            continue
                        rest = waiting[::-1] if (may_return := _leaves(statement)) else []
                        self.spend(len(rest))
                        sides = (partial(self.run, side + rest, scope) for side in (body, otherwise))
                        result = self.branch(truth, *sides)
                        if may_return:
                            return result
                    case ast.With(items=items) if all(self._is_plain(each.context_expr) for each in items):
                        waiting += reversed(statement.body)
                    case _:
                        self._do(statement, scope)
            except Error as error:
                raise scope.source.placed(error, statement.lineno) from None
        return None

    def run_module(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        """A statement that cannot be followed only spoils the names that it may have changed."""
        for statement in statements:
            before = dict(self.store) if isinstance(statement, ast.If) else self.store
            self.spend(0 if before is self.store else len(before) // 10)
            try:
                self.run([statement], scope)
            except Error as error:
                self.store = before
                if isinstance(statement, ast.Try):
                    imports = [
                        each for each in statement.body if isinstance(each, ast.Import | ast.ImportFrom)
                    ]
                    self.run(imports, scope)
                self._spoil_names(statement, scope, Unknown(error))

    def _spoil_names(self, statement: ast.stmt, scope: Scope, unknown: Unknown) -> None:
        for part in ast.walk(statement):
            match part:
                case (
                    ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name)
                ):
                    self.store[scope, name] = unknown
                case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                    is_set = isinstance(part.ctx, ast.Store) and not isinstance(
                        self.store.get((scope, name)), Dotted
                    )
                    if is_set or isinstance(self.store.get((scope, name)), Items | dict | Instance):
                        self.store[scope, name] = unknown

    def _is_plain(self, context: ast.expr) -> bool:
        """Without gradients, only a constructor means the same."""
        is_building = self.subject is not None and not self.subject.is_built
        return bool(_PLAIN_CONTEXT.fullmatch(_head(context))) or (is_building and _head(context) == "no_grad")

    def _do(self, statement: ast.stmt, scope: Scope) -> None:
        self.spend()
        match statement:
            case ast.Assign(targets=targets, value=value):
                result = self.read(value, scope)
                for target in targets:
                    self._assign(target, result, scope)
            case ast.AnnAssign(target=target, value=value):
                if value:
                    self._assign(target, self.read(value, scope), scope)
            case ast.AugAssign():
                self._update(statement, scope)
            case ast.Expr(value=value) if not self._only_reports(value, scope):
                if isinstance(result := self.read(value, scope), Unknown):
                    raise result.error
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                error = Error(f"{excerpt(names[0])} is changed by a function.", "Make it a constant.")
                outer = scope
                while outer.parent:
                    outer = outer.parent
                    self.store |= {(outer, name): Unknown(error) for name in names}
                raise error
            case ast.Import(names=names):
                for each in names:
                    name = each.name if each.asname else each.name.partition(".")[0]
                    self.store[scope, each.asname or name] = Dotted(name)
            case ast.ImportFrom(module=module, names=names, level=level):
                self.starred += [str(module) for each in names if each.name == "*"]
                for each in names:
                    path = f"{'.' * level}{module or ''}.{each.name}"
                    is_constant = each.name in ("pi", "e", "inf") and not level
                    found = self.attribute(Dotted(str(module)), each.name) if is_constant else Dotted(path)
                    self.store[scope, each.asname or each.name] = found
            case ast.FunctionDef(name=name):
                self.store[scope, name] = self._decorated(statement, self.closure(statement, scope), scope)
            case ast.ClassDef(name=name):
                self.store[scope, name] = self._decorated(statement, self._class(statement, scope), scope)
            case ast.Raise():
                raise Raised(
                    f"the code refuses this: {excerpt(scope.source.piece(statement))}.", "Change the values."
                )
            case ast.Assert(test=test):
                self._assert(self.decided(self.read(test, scope)), scope.source.piece(test))
            case ast.For() if (loop := element_loop(statement)) and (term := self._elements(loop, scope)):
                self._follow_once(loop, term, scope)
            case ast.Expr() | ast.Pass() | ast.Delete():
                pass
            case _:
                what = _CONSTRUCTS.get(type(statement)) or excerpt(scope.source.piece(statement))
                raise Error(f"{what} cannot be read.", "Write it with assignments, if and return.")

    def _elements(self, loop: ElementLoop, scope: Scope) -> Term | None:
        """What it goes through, if that has one element for each of x's, and a round sees only its own."""
        array = self.read(loop.array, scope)
        term = self.held(array) if isinstance(array, Tensor) else None
        others = (self.store.get((scope, name)) for name in loop.read_whole)
        lists = (self.store.get((scope, name)) for name in loop.lists)
        if any(isinstance(each, Tensor) and self.term(each).varies for each in others):
            return None
        if not all(isinstance(each, Items) and not each.values for each in lists):
            return None
        return term if isinstance(term, Term) and term.varies and term.layout is None else None

    def _follow_once(self, loop: ElementLoop, term: Term, scope: Scope) -> None:
        carried = Error("a for loop carries a value beyond one element.", "Write it for one element.")
        unknown: dict[tuple[object, str], Value] = {
            (scope, name): Unknown(carried) for name in (*loop.assigned, loop.counter, loop.element) if name
        }
        self.store |= unknown
        if loop.counter:
            self.store[scope, loop.counter] = None  # as an index, all of it
        if loop.element:
            self.store[scope, loop.element] = Tensor(term._replace(is_array=False))
        before, filled = dict(self.changed), [self.store.get((scope, name)) for name in loop.filled]
        self.run(loop.body, scope)
        changed = (each for each, now in self.changed.items() if now is not before.get(each))
        if any(each not in filled and isinstance(self.held(each), Term) for each in changed):
            raise carried
        for name in loop.lists:
            self.spoil(self.store[scope, name], carried)
            self.store[scope, name] = self.listed(self.store[scope, APPENDED])
        self.store |= unknown

    def _only_reports(self, part: ast.expr, scope: Scope) -> bool:
        """Whether a statement that is only this expression can be passed over."""
        parts = list(ast.walk(part))
        if not isinstance(part, ast.Call):
            return not any(isinstance(each, ast.Call) or changes(each) for each in parts)
        if not _NO_EFFECT.fullmatch(scope.source.piece(part.func)):
            return False
        if isinstance(callee := self.lookup(_word(part.func), scope, Dotted), Closure):
            parts += ast.walk(callee.code)
        self.spend(len(parts))
        return not any(map(changes, parts))

    def _assert(self, truth: bool | Term | Unknown, written: str) -> None:
        if truth is True or isinstance(truth, Unknown):
            return
        self.path.append(self.negation(truth or self.term(False)))
        try:
            self.require(Raised(f"the code needs {excerpt(written)}.", "Change the values, or take it out."))
        finally:
            self.path.pop()

    def _assign(self, target: ast.expr, value: Value, scope: Scope) -> None:
        match target:
            case ast.Name(id=name):
                self.store[scope, name] = value
            case ast.Attribute(value=owner, attr=name):
                self.set_attribute(self.read(owner, scope), name, value)
            case ast.Subscript(value=whole, slice=index):
                self.set_item(self.read(whole, scope), self.read(index, scope), value)
            case ast.Tuple(elts=targets) | ast.List(elts=targets):
                if not isinstance(value, Items) or len(value.values) != len(targets):
                    split = Unknown(Error("an array is split into parts.", "Write it for one element."))
                    value = Items((value if isinstance(value, Unknown) else split,) * len(targets))
                for each, item in zip(targets, value.values):
                    self._assign(each.value if isinstance(each, ast.Starred) else each, item, scope)

    def _update(self, statement: ast.AugAssign, scope: Scope) -> None:
        """x += 1 changes a torch array, but makes a new one in JAX. So the old one must not be read."""
        old = self.read(statement.target, scope)
        new = self.binary(statement.op, old, self.read(statement.value, scope), scope)
        if (
            isinstance(old, Tensor)
            and self.term(old).is_array
            and not isinstance(statement.target, ast.Subscript)
        ):
            written = excerpt(scope.source.piece(statement))
            doubt = Error(f"{written} may change an array that is read again.", "Write it as a = a + b.")
            self.in_place(old, Unknown(scope.source.placed(doubt, statement.lineno)))
        self._assign(statement.target, new, scope)

    def _class(self, definition: ast.ClassDef, scope: Scope) -> Class:
        made = Class(definition.name, [self.base(each, scope) for each in definition.bases])
        inner = Scope(scope.source, scope)
        self.run_module(definition.body, inner)
        for (holder, name), value in list(self.store.items()):
            if holder is inner:
                self.store[made, name] = self.store.pop((holder, name))
                if isinstance(value, Closure) and value.scope is inner:
                    value.owner = made
        self.spend(len(self.store) // 10 + len(made.lineage))
        functions = [each for each in definition.body if isinstance(each, ast.FunctionDef)]
        made.methods += [each.name for each in functions if len(each.args.args) > 1]
        made.setters += [each.name for each in functions if "setter" in map(_head, each.decorator_list)]
        is_layer = any(isinstance(each, Dotted) and full_name(each.name) in rows() for each in made.bases[:1])
        if is_layer and "forward" not in made.methods and self.has(made, "forward"):
            raise Error(f"two bases of {made.name} have a forward.", "Keep one of them.")
        made.fields += [_word(each.target) for each in definition.body if isinstance(each, ast.AnnAssign)]
        return made

    def _is_numpys(self, decorator: ast.expr, scope: Scope) -> bool:
        """numpy's vectorize may change the type of the results. Those of numba and JAX do not."""
        names = (each for each in ast.walk(decorator) if isinstance(each, ast.Name | ast.Attribute))
        return _head(decorator) == "vectorize" and any(
            self.read(each, scope) == Dotted("numpy.vectorize")
            for each in names
            if _word(each) == "vectorize"
        )

    def _decorated(self, definition: ast.FunctionDef | ast.ClassDef, value: Value, scope: Scope) -> Value:
        for decorator in reversed(definition.decorator_list):
            head = _head(decorator)
            if isinstance(self.store.get((scope, head)), Closure) or self._is_numpys(decorator, scope):
                value = self.call(self.read(decorator, scope), [value], {})
            elif head in _KINDS and isinstance(value, Closure):
                value.kind = head
            elif not _PLAIN_DECORATOR.fullmatch(head):
                cause = f"the decorator {excerpt(scope.source.piece(decorator))} is not known."
                return Unknown(Error(cause, "Take it off, if it changes no value."))
            if re.fullmatch("custom_(gradient|jvp|vjp)", head) and isinstance(value, Closure):
                value.note = (
                    f"the slopes are those of {definition.name}'s values. Its own gradient is not read."
                )
        return value
