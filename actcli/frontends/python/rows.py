"""Calls of the functions and layers in the frameworks' table, by evaluating their rows' formulas."""

import ast
from collections.abc import Callable
from functools import lru_cache, partial
from typing import cast

from actcli.errors import Error
from actcli.frontends import frameworks
from actcli.frontends.formula import builder, nans
from actcli.frontends.formula.syntax import Source
from actcli.frontends.python import language, rounding, terms
from actcli.frontends.python.dtypes import REAL
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Closure, Dotted, Keywords, Native, Scope, Tensor, Unknown, Value

_IGNORED_KEYWORDS = ("name", "trainable")  # TensorFlow and Keras take these everywhere


@lru_cache(maxsize=512)
def _source(row: frameworks.Row) -> Source:
    return Source(f"lambda {row.signature}: {row.formula}")


def _never_nan(term: Term) -> Term:
    """The operand of a function that drops a NaN, as fmax does. One that may be NaN is refused."""
    if nans.may_be_nan(term.node):
        cause = "a maximum or minimum that drops a NaN is given what may be one."
        raise Error(cause, "Write it with where, and a condition on x.")
    # In a narrow format, an overflow can still make one.
    return term.computed_by("fmax or fmin") if term.varies and term.node is not builder.X else term


class Rows:
    """A row is read as a lambda, by the same evaluator as the user's code."""

    def __init__(self, env: Environment, evaluate: Callable[[ast.expr, Scope], Value]) -> None:
        self._env, self._evaluate = env, evaluate

    def call(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        """Apply the function of that full name, or make the layer."""
        env = self._env
        env.findings.notes += [note for names, note in frameworks.NOTES.items() if name in names.split()]
        keywords = {key: value for key, value in keywords.items() if key not in _IGNORED_KEYWORDS}
        if frameworks.rows()[name].is_layer:
            return self._layer(name, args, keywords)
        row = self.signature(name)
        operand = next(iter(row.positional), None)
        if env.is_formula and operand and not args and operand not in keywords:
            args = [env.read_x()]
        values = row.bind(args, keywords)
        return self._apply(row, values.get(operand or ""), values)

    def signature(self, name: str) -> Closure:
        """The row as a function. In a formula, a setting may replace any of its numeric defaults."""
        source = _source(frameworks.rows()[name])
        scope = Scope(source, live=partial(self._lookup, {}))
        row = cast(Closure, self._evaluate(cast(ast.Expr, source.body[0]).value, scope))
        row.name = name
        for key, default in row.defaults.items():
            if self._env.is_formula and key in self._env.parameters.given and isinstance(default, Tensor):
                row.defaults[key] = Tensor(Term(builder.left_out(key, self._env.term(default).node)))
        return row

    def _layer(self, name: str, args: list[Value], keywords: Keywords) -> Value:
        if any(map(self._env.varies, args)):
            if not self._env.is_formula or len(args) > 1:
                raise Error(f"{name} is a layer, and is made before it is called.", f"Write {name}()(x).")
            return cast(Native, self._layer(name, [], keywords)).call(args, {})
        row = self.signature(name)
        values = row.bind(args, keywords)

        def forward(inputs: list[Value], named: Keywords) -> Value:
            if len(inputs) != 1 or named:
                raise Error(f"{name} takes one input.", "Give it x alone.")
            return self._apply(row, inputs[0], values | {"x": inputs[0]})

        return Native(forward, values | ({"weight": values["init"]} if "init" in values else {}))

    def _lookup(self, arguments: Keywords, name: str) -> Value:
        """What a name means in a row's formula."""
        if name in arguments:
            return arguments[name]
        if frameworks.is_known(name):
            return Dotted(name)
        if name == "pi":
            return Tensor(terms.named_constant(name))
        if name == "random":
            return Unknown(Error("it is random in training.", "Give it training=False."))
        if name == "never_nan":
            return Native(lambda args, _: Tensor(_never_nan(self._env.term(args[0]))))
        return Native(partial(language.call, self._env, name))

    def _apply(self, row: Closure, operand: Value, values: Keywords) -> Value:
        return language.overwriting(self._env, partial(self._result, row), operand, values)

    def _result(self, row: Closure, arguments: Keywords) -> Value:
        env, findings = self._env, self._env.findings
        before = findings.takes_numbers, findings.skips_branches
        scope = Scope(row.scope.source, live=partial(self._lookup, arguments))
        result = self._evaluate(cast(ast.Lambda, row.code).body, scope)
        findings.takes_numbers, findings.skips_branches = before  # a row's `if` is elementwise
        if isinstance(result, Unknown):
            raise result.error
        if not isinstance(result, Tensor):
            return result
        if result in arguments.values():
            return env.view(env.term(result), result)
        # A row that is only a part of others, or that runs the user's own function, is no step itself.
        if "._" in row.name or any(isinstance(value, Closure | Native) for value in arguments.values()):
            return result
        operands = [held for held in map(env.held, arguments.values()) if isinstance(held, Term)]
        return Tensor(self._as_one_step(row.name, env.term(result), operands))

    def _as_one_step(self, name: str, result: Term, operands: list[Term]) -> Term:
        if frameworks.root(name) in ("numpy", "scipy"):
            if any(operand.is_float for operand in operands):
                result = result._replace(may_be_int=False)  # numpy takes the widest type
            if self._env.is_numpy and result.dtype == REAL:
                result = terms.in_float64(result, *operands)
        if not result.varies:
            return terms.worked_out(result)
        if self._env.is_formula and "." not in name:  # the catalogue's own, which is one step already
            return result
        return rounding.as_library_call(name, result, [term.node for term in operands if term.varies])
