"""numpy's ways to choose that no row can describe."""

from actcli.errors import Error
from actcli.frontends.python import terms
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.special.call import Call, handles
from actcli.frontends.python.values import Indices, Items, Tensor, Value


@handles("numpy torch", "where")
def _indices(call: Call) -> Value:
    """where, if it is given only the condition."""
    if len(call.args) == 1 and not call.keywords:
        return Indices(terms.truth(call.env.term(call.operand)))
    return None


@handles("numpy jax.numpy", "select")
def _select(call: Call) -> Value:
    """Where several conditions hold, the first one wins."""
    match call.args[:2]:
        case [Items(tests), Items(choices)] if len(tests) == len(choices):
            return _last_that_holds(call.env, tests[::-1], choices[::-1], call.argument(2, "default"))
    raise Error("select was given the wrong arguments.", "Give it two lists.")


@handles("numpy jax.numpy", "piecewise")
def _piecewise(call: Call) -> Value:
    """Where several conditions hold, the last one wins."""
    match call.args:
        case [x, Items(tests), Items(pieces)] if len(pieces) - len(tests) in (0, 1):
            values = tuple(
                piece if isinstance(piece, Tensor) else call.invoke(piece, [x], {}) for piece in pieces
            )
            call.env.findings.skips_branches = True
            return _last_that_holds(call.env, tests, values, values[-1] if pieces[len(tests) :] else None)
    raise Error("piecewise was given the wrong arguments.", "Give it two lists.")


def _last_that_holds(env: Environment, tests: tuple, values: tuple, default: Value) -> Tensor:
    result = terms.constant(0) if default is None else env.term(default)
    for test, value in zip(tests, values):
        result = terms.choice(env.term(test), env.term(value), result)
    return Tensor(result)
