"""Following statements, to what they return."""

import ast
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from actcli.errors import Error, excerpt
from actcli.frontends import frameworks
from actcli.frontends.python import arrays, decorators, operators, terms
from actcli.frontends.python.branches import Fork, attempt, joined
from actcli.frontends.python.environment import Environment, Raised
from actcli.frontends.python.expressions import Evaluator, last_word, may_change
from actcli.frontends.python.loops import element_loop
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Class, Closure, Dotted, Instance, Items, Scope, Unknown, Value

_REPORTING = re.compile(
    r"print|warnings\.warn|(self\.)?_*log(ger|ging)?\.\w+|.*\b_?(log_api_usage|check_|assert_)\w*"
)
_CONSTRUCTS = {ast.While: "a while loop", ast.Try: "a try statement"}


class _Round(NamedTuple):
    """The start of one round of a loop that is written out."""

    target: ast.expr
    item: Value


_Step = ast.stmt | _Round


class _Block(NamedTuple):
    """Statements that are being followed."""

    scope: Scope
    waiting: list[_Step]  # the next one is last
    forks: list[Fork]  # the conditions on whose second side the waiting statements stand

    def put_first(self, steps: Sequence[_Step]) -> None:
        self.waiting.extend(reversed(steps))


class Interpreter:
    """Follows statements. Where a condition is not known yet, it follows both sides and joins them."""

    def __init__(self, env: Environment) -> None:
        self._env = env
        self.evaluator = Evaluator(env, self.run)
        self._evaluate = self.evaluator.evaluate

    def run(self, statements: Sequence[_Step], scope: Scope) -> Value:
        """The value that they return."""
        return joined(lambda forks: self._until_return(_Block(scope, list(reversed(statements)), forks)))

    def _until_return(self, block: _Block) -> Value:
        while block.waiting:
            self._env.spend()
            step = block.waiting.pop()
            if isinstance(step, _Round):
                self.evaluator.assign(step.target, step.item, block.scope)
            elif isinstance(step, ast.Return):
                return self._evaluate(step.value, block.scope) if step.value else None
            else:
                try:
                    _HANDLERS.get(type(step), Interpreter._refuse)(self, step, block)
                except Error as error:
                    raise block.scope.source.placed(error, step.lineno) from None
        return None

    def run_module(self, statements: Sequence[ast.stmt], scope: Scope) -> None:
        """Of a module or a class. A statement that fails only invalidates the names that it may have set."""
        env = self._env
        for statement in statements:
            before = env.variables
            if isinstance(statement, ast.If):
                env.spend(len(before) // 10)
                before = dict(before)
            try:
                self.run([statement], scope)
            except Error as error:
                env.variables = before
                if isinstance(statement, ast.Try):
                    self.run(
                        [part for part in statement.body if isinstance(part, ast.Import | ast.ImportFrom)],
                        scope,
                    )
                for name in self._names_changed_by(statement, scope):
                    env.variables[scope, name] = Unknown(error)

    def _names_changed_by(self, statement: ast.stmt, scope: Scope) -> list[str]:
        names = []
        for part in ast.walk(statement):
            match part:
                case (
                    ast.Name(id=name, ctx=ast.Store()) | ast.FunctionDef(name=name) | ast.ClassDef(name=name)
                ):
                    names.append(name)
                case ast.Attribute(value=ast.Name(id=name)) | ast.Subscript(value=ast.Name(id=name)):
                    value = self._env.variables.get((scope, name))
                    is_set = isinstance(part.ctx, ast.Store) and not isinstance(value, Dotted)
                    if is_set or isinstance(value, Items | dict | Instance):
                        names.append(name)
        return names

    def _refuse(self, statement: ast.stmt, block: _Block) -> None:
        raise _unreadable(statement, block.scope)

    def _pass(self, statement: ast.stmt, block: _Block) -> None:
        pass

    def _delete(self, statement: ast.Delete, block: _Block) -> None:
        """Deleting a name changes no value, but deleting an item moves the others."""
        if not all(isinstance(target, ast.Name) for target in statement.targets):
            raise _unreadable(statement, block.scope)

    # Control flow.

    def _if(self, statement: ast.If, block: _Block) -> None:
        truth = operators.decided(self._env, self._evaluate(statement.test, block.scope))
        if isinstance(truth, bool):
            block.put_first(statement.body if truth else statement.orelse)
        elif block.waiting and not any(isinstance(part, ast.Return) for part in ast.walk(statement)):
            fork = Fork(self._env, truth, partial(self.run, statement.body, block.scope))
            fork.join(attempt(partial(self.run, statement.orelse, block.scope)))
        else:  # it may return, so the rest of the block is followed on each side
            rest = [] if isinstance(statement.body[-1], ast.Return) else block.waiting[::-1]
            self._env.spend(len(rest))
            block.forks.append(
                Fork(self._env, truth, partial(self.run, [*statement.body, *rest], block.scope))
            )
            block.put_first(statement.orelse)

    def _for(self, statement: ast.For, block: _Block) -> None:
        """A loop over x's elements is followed once. One of fixed length is written out."""
        env, scope = self._env, block.scope
        loop = element_loop(statement)
        whole = self._evaluate(loop.array if loop else statement.iter, scope)
        if loop and loop.fits(env, scope, whole):
            loop.follow(env, scope, whole, self.run)
            return
        if loop and loop.array is not statement.iter:
            whole = self._evaluate(statement.iter, scope)
        if not isinstance(whole, Items):
            raise Error("a for loop cannot be read.", "Loop over x's elements, or a fixed number of times.")
        env.spend(len(whole.values) * len(statement.body))
        block.put_first(statement.orelse)
        for item in reversed(whole.values):
            block.put_first([_Round(statement.target, item), *statement.body])

    def _with(self, statement: ast.With, block: _Block) -> None:
        if not all(decorators.keeps_values(item.context_expr) for item in statement.items):
            raise _unreadable(statement, block.scope)
        subject = self.evaluator.objects.subject
        for item in statement.items:
            word = last_word(decorators.called(item.context_expr))
            if word in decorators.WITHOUT_GRADIENT and (not subject or subject.is_built):
                self.evaluator.library.note_use("torch")
                self._env.findings.unseen_backward.append(word)
        block.put_first(statement.body)

    def _raise(self, statement: ast.Raise, block: _Block) -> None:
        written = excerpt(block.scope.source.piece(statement))
        raise Raised(f"the code refuses this: {written}.", "Change the values.")

    def _assert(self, statement: ast.Assert, block: _Block) -> None:
        env = self._env
        truth = operators.decided(env, self._evaluate(statement.test, block.scope))
        if truth is True or isinstance(truth, Unknown):
            return
        written = excerpt(block.scope.source.piece(statement.test))
        env.path.append(terms.logical_not(truth or terms.constant(False)))
        try:
            env.rule_out(Raised(f"the code needs {written}.", "Change the values, or take it out."))
        finally:
            env.path.pop()

    # Assignments.

    def _assign(self, statement: ast.Assign | ast.AnnAssign, block: _Block) -> None:
        if statement.value:
            value = self._evaluate(statement.value, block.scope)
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                self.evaluator.assign(target, value, block.scope)

    def _update(self, statement: ast.AugAssign, block: _Block) -> None:
        """x += 1 changes a torch array, but makes a new one in JAX. So the old one must not be read."""
        env, scope, source = self._env, block.scope, block.scope.source
        old = self._evaluate(statement.target, scope)
        new = operators.binary(env, statement.op, old, self._evaluate(statement.value, scope), source)
        held = env.held(old)
        if isinstance(held, Term) and held.is_array and not isinstance(statement.target, ast.Subscript):
            written = excerpt(source.piece(statement))
            doubt = Error(f"{written} may change an array that is read again.", "Write it as a = a + b.")
            arrays.in_place(env, old, Unknown(source.placed(doubt, statement.lineno)))
        self.evaluator.assign(statement.target, new, scope)

    def _global(self, statement: ast.Global | ast.Nonlocal, block: _Block) -> None:
        error = Error(f"{excerpt(statement.names[0])} is changed by a function.", "Make it a constant.")
        outer = block.scope.parent
        while outer:
            self._env.variables |= {(outer, name): Unknown(error) for name in statement.names}
            outer = outer.parent
        raise error

    def _expression(self, statement: ast.Expr, block: _Block) -> None:
        if not self._only_reports(statement.value, block.scope):
            result = self._evaluate(statement.value, block.scope)
            if isinstance(result, Unknown):
                raise result.error

    def _only_reports(self, part: ast.expr, scope: Scope) -> bool:
        """Whether a statement that is only this expression can be passed over."""
        parts = list(ast.walk(part))
        if not isinstance(part, ast.Call):
            return not any(isinstance(inner, ast.Call) or may_change(inner) for inner in parts)
        if not _REPORTING.fullmatch(scope.source.piece(part.func)):
            return False
        if isinstance(callee := self.evaluator.lookup(last_word(part.func), scope, Dotted), Closure):
            parts += ast.walk(callee.code)
        self._env.spend(len(parts))
        return not any(map(may_change, parts))

    # Imports and definitions.

    def _import(self, statement: ast.Import, block: _Block) -> None:
        for alias in statement.names:
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            self._env.variables[block.scope, alias.asname or name] = Dotted(name)

    def _import_from(self, statement: ast.ImportFrom, block: _Block) -> None:
        module = Dotted("." * statement.level + (statement.module or ""))
        for alias in statement.names:
            if alias.name == "*":
                self.evaluator.library.starred.append(module.name)
            else:
                value = self.evaluator.objects.attribute(module, alias.name)
                self._env.variables[block.scope, alias.asname or alias.name] = value

    def _define(self, statement: ast.FunctionDef | ast.ClassDef, block: _Block) -> None:
        scope = block.scope
        value: Value
        if isinstance(statement, ast.FunctionDef):
            value = self.evaluator.closure(statement, scope)
        else:
            value = self._class(statement, scope)
        for decorator in reversed(statement.decorator_list):
            if not isinstance(value, Unknown):
                value = decorators.decorated(self._env, self.evaluator, decorator, value, scope)
        self._env.variables[scope, statement.name] = value

    def _class(self, definition: ast.ClassDef, scope: Scope) -> Class:
        env = self._env
        cls = Class(definition.name, [self.evaluator.callee(base, scope) for base in definition.bases])
        body = Scope(scope.source, scope)
        self.run_module(definition.body, body)
        env.spend(len(env.variables) // 10 + len(cls.lineage))
        for name in [name for holder, name in env.variables if holder is body]:
            member = env.variables[cls, name] = env.variables.pop((body, name))
            if isinstance(member, Closure) and member.scope is body:
                member.owner = cls
        _list_members(cls, definition)
        self._check_one_forward(cls)
        return cls

    def _check_one_forward(self, cls: Class) -> None:
        """A framework's layer is no part of the lineage, so its place in that order is not known."""
        match cls.bases:
            case [Dotted(name), *_] if frameworks.full_name(name) in frameworks.rows():
                if "forward" not in cls.methods and self.evaluator.objects.find(cls, "forward"):
                    raise Error(f"two bases of {cls.name} have a forward.", "Keep one of them.")


def _unreadable(statement: ast.stmt, scope: Scope) -> Error:
    what = _CONSTRUCTS.get(type(statement)) or excerpt(scope.source.piece(statement))
    return Error(f"{what} cannot be read.", "Write it with assignments, if and return.")


def _list_members(cls: Class, definition: ast.ClassDef) -> None:
    for statement in definition.body:
        if isinstance(statement, ast.AnnAssign):
            cls.fields.append(last_word(statement.target))
        elif isinstance(statement, ast.FunctionDef):
            if len(statement.args.args) > 1:
                cls.methods.append(statement.name)
            if "setter" in map(last_word, statement.decorator_list):
                cls.setters.append(statement.name)


_HANDLERS: dict[type, Callable[..., None]] = {
    ast.Pass: Interpreter._pass,
    ast.Delete: Interpreter._delete,
    ast.If: Interpreter._if,
    ast.For: Interpreter._for,
    ast.With: Interpreter._with,
    ast.Raise: Interpreter._raise,
    ast.Assert: Interpreter._assert,
    ast.Assign: Interpreter._assign,
    ast.AnnAssign: Interpreter._assign,
    ast.AugAssign: Interpreter._update,
    ast.Global: Interpreter._global,
    ast.Nonlocal: Interpreter._global,
    ast.Expr: Interpreter._expression,
    ast.Import: Interpreter._import,
    ast.ImportFrom: Interpreter._import_from,
    ast.FunctionDef: Interpreter._define,
    ast.ClassDef: Interpreter._define,
}
