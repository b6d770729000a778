"""Following both sides of a condition that is not known yet, and joining what they leave."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends.python import terms
from actcli.frontends.python.environment import Contents, Environment, Variables
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Tensor, Unknown, Value

_UNSET = Unknown(Error("a name is set on only one side of a condition.", "Set it on both."))


def attempt(side: Callable[[], Value]) -> Value | Error:
    try:
        return side()
    except Error as error:
        return error


class _End(NamedTuple):
    """What one side leaves."""

    value: Value
    variables: Variables
    contents: Contents


class Fork:
    """Follows the first side of a condition, and then sets the environment to the start of the second.

    The caller follows that one, and hands its outcome to `join`. So a chain of `elif` needs no recursion.
    """

    def __init__(self, env: Environment, test: Term | Unknown, then: Callable[[], Value]) -> None:
        self._env, self._test = env, test
        self._varies = isinstance(test, Term) and test.varies
        env.findings.skips_branches |= self._varies
        env.spend(len(env.variables) // 10)
        variables, contents = env.variables, env.contents
        env.variables, env.contents = dict(variables), dict(contents)
        env.path.append(test)
        self._first = self._end(attempt(then), may_fail=True)
        env.variables, env.contents = dict(variables), dict(contents)
        env.path.append(terms.logical_not(test) if isinstance(test, Term) else test)

    def join(self, outcome: Value | Error) -> Value:
        """The value of the two sides together. The environment is left with their changes."""
        env, first = self._env, self._first
        second = self._end(outcome, may_fail=first is not None)
        if first and second:
            return self._merge(first, second)
        only = first or second
        assert only
        env.variables, env.contents = only.variables, only.contents
        return only.value

    def _end(self, outcome: Value | Error, may_fail: bool) -> _End | None:
        """None for a side that fails, and that the parameters must therefore avoid."""
        env = self._env
        if isinstance(outcome, Unknown) and isinstance(self._test, Term) and not self._varies:
            outcome = outcome.error
        try:
            if not isinstance(outcome, Error):
                return _End(outcome, env.variables, env.contents)
            if not may_fail:
                raise outcome
            env.rule_out(outcome)
            return None
        finally:
            env.path.pop()

    def _merge(self, first: _End, second: _End) -> Value:
        def either(a: Tensor, b: Tensor) -> Term | Unknown:
            return self._choose(first.contents.get(a, a.initial), second.contents.get(b, b.initial))

        contents = dict(first.contents)
        for tensor in first.contents | second.contents:
            if first.contents.get(tensor) is not second.contents.get(tensor):
                contents[tensor] = either(tensor, tensor)
        variables = {}
        for key in first.variables | second.variables:
            a, b = first.variables.get(key, _UNSET), second.variables.get(key, _UNSET)
            variables[key] = a if a is b else self._merge_values(a, b, either)
        self._env.variables, self._env.contents = variables, contents
        return self._merge_values(first.value, second.value, either)

    def _choose(self, a: Term | Unknown, b: Term | Unknown) -> Term | Unknown:
        if isinstance(a, Unknown):
            return a
        if isinstance(b, Unknown):
            return b
        # A test that varies stays even between equal values: where it is undefined, so is the result.
        if a.node is b.node and not self._varies:
            layout = a.layout if a.layout is b.layout else object()
            return a._replace(layout=layout, detached_by=a.detached_by | b.detached_by)
        return self._test if isinstance(self._test, Unknown) else terms.choice(self._test, a, b)

    def _merge_values(self, a: Value, b: Value, either: Callable[[Tensor, Tensor], Term | Unknown]) -> Value:
        a, b = (Tensor(terms.constant(side)) if isinstance(side, bool) else side for side in (a, b))
        if isinstance(a, Tensor) and isinstance(b, Tensor):
            return self._env.view(either(a, b), a, b)
        if a is b or (isinstance(a, str) and a == b):
            return a
        return self._mismatch(a, b)

    def _mismatch(self, a: Value, b: Value) -> Unknown:
        if a is None or b is None:
            return Unknown(Error("one side of a condition gives no value.", "Add the other case."))
        for part in (self._test, a, b):
            if isinstance(part, Unknown):
                return part
        return Unknown(Error("a condition chooses between things that are not numbers.", "Keep one of them."))


def joined(follow: Callable[[list[Fork]], Value]) -> Value:
    """The value of a chain of cases. `follow` lists a Fork for each that it passes, and gives the last."""
    forks: list[Fork] = []
    outcome = attempt(partial(follow, forks))
    for fork in reversed(forks):
        outcome = attempt(partial(fork.join, outcome))
    if isinstance(outcome, Error):
        raise outcome
    return outcome
