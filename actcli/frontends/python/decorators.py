"""What decorators and `with` blocks do to the code under them."""

import ast
import re

from actcli.errors import Error, excerpt
from actcli.frontends.frameworks import PREFIXES
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.expressions import Evaluator, last_word
from actcli.frontends.python.special.wrappers import with_own_backward
from actcli.frontends.python.values import Closure, Dotted, Scope, Unknown, Value, finished_by

WITHOUT_GRADIENT = ("no_grad", "inference_mode", "set_grad_enabled")
_OWN_BACKWARD = ("custom_gradient", "custom_jvp", "custom_vjp", *WITHOUT_GRADIENT)
_METHOD_KINDS = ("staticmethod", "classmethod", "property")
# These compile, register or document a function, and leave its values alone.
_PLAIN_DECORATOR = re.compile(
    r"n?jit|script(_method|_if_tracing)?|compile|function|vectorize|vmap|compact|dataclass|wraps|override|final"
    r"|custom_fwd|(weak_)?(module|script\w*)|\w*export|register\w*|use_kernel\w*|add_dispatch_support"
    r"|typechecked|jaxtyped|beartype|lru_cache|cache|ignore|unused|shape_type_conversion|jit_fuser"
)
_PLAIN_CONTEXT = re.compile(r"(name|variable)_scope|errstate|autocast|catch_warnings|record_function")


def called(part: ast.expr) -> ast.expr:
    """The name in a decorator or a context: jax.jit in partial(jax.jit, static_argnums=1)."""
    while isinstance(part, ast.Call):
        part = part.args[0] if last_word(part.func) == "partial" and part.args else part.func
    return part


def keeps_values(context: ast.expr) -> bool:
    """Whether the block of this `with` computes what it would without it."""
    word = last_word(called(context))
    return word in WITHOUT_GRADIENT or bool(_PLAIN_CONTEXT.fullmatch(word))


def decorated(
    env: Environment, evaluator: Evaluator, decorator: ast.expr, value: Value, scope: Scope
) -> Value:
    """A function or a class under one decorator."""
    name = called(decorator)
    word = last_word(name)
    is_own = isinstance(env.variables.get((scope, word)), Closure)
    # numpy's vectorize may change the type of the results. Those of numba and JAX do not.
    if is_own or (word == "vectorize" and evaluator.callee(name, scope) == Dotted("numpy.vectorize")):
        return evaluator.call(evaluator.evaluate(decorator, scope), [value], {})
    if word in _METHOD_KINDS and isinstance(value, Closure):
        value.kind = word
        return value
    if word in _OWN_BACKWARD:
        value = with_own_backward(env, evaluator.call, value, word)
    elif not _PLAIN_DECORATOR.fullmatch(word):
        cause = f"the decorator {excerpt(scope.source.piece(decorator))} is not known."
        return Unknown(Error(cause, "Take it off, if it changes no value."))
    return _noting_framework(evaluator, scope.source.piece(name).partition(".")[0], value)


def _noting_framework(evaluator: Evaluator, prefix: str, value: Value) -> Value:
    """Under @triton.jit or @tf.function, even bare arithmetic is that framework's."""

    def finish(result: Value) -> Value:
        evaluator.library.note_use(PREFIXES[prefix])
        return result

    return (
        finished_by(finish, value, evaluator.call)
        if prefix in PREFIXES and isinstance(value, Closure)
        else value
    )
