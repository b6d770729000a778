"""Calls that work along an axis. They are read only as parts of a softmax or of a gated unit."""

from collections.abc import Callable
from functools import partial, reduce

from actcli.errors import Error
from actcli.frontends import frameworks
from actcli.frontends.python import language, terms, vectors
from actcli.frontends.python.dtypes import INT
from actcli.frontends.python.special.call import ARRAYS, BUILT_IN, Call, handles
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Dotted, Items, Tensor, Unknown, Value


@handles(f"{ARRAYS} {BUILT_IN}", "sum")
@handles("tensorflow", "reduce_sum")
def _sum(call: Call) -> Value:
    if call.name == "sum" and isinstance(call.operand, Items):
        start = call.env.term(call.argument(1, "start", default=False))
        addends = map(call.env.term, call.operand.values)
        return Tensor(reduce(partial(terms.binary, "+", at_least=INT), addends, start))
    return _along_row(call, partial(vectors.along_row, "sum"))


@handles("torch scipy.special jax.nn jax.scipy.special keras.ops mlx.core", "logsumexp")
@handles("tensorflow", "reduce_logsumexp")
def _log_sum_exp(call: Call) -> Value:
    return _along_row(call, vectors.log_sum_exp)


def _along_row(call: Call, reduction: Callable[[Term], Term]) -> Value:
    weights = [call.keywords.get(name) for name in ("where", "initial", "b")]
    if any(not isinstance(value, bool | Dotted | None) for value in (*call.args[2:], *weights)):
        raise vectors.refusal("sum")
    result = _reduced(call, reduction)
    language.check_axis(call.env, call.word, call.argument(1, "axis", "dim"))
    if call.name == "sum":  # of the formula language
        return Tensor(result)
    return Tensor(result.computed_by("sum" if call.word == "sum" else frameworks.short_name(call.name)))


def _reduced(call: Call, reduction: Callable[[Term], Term]) -> Term:
    result = reduction(call.env.term(call.operand))
    keeps_axis = call.argument(2, "keepdim", "keepdims", "keep_dims") is True
    drops_axis = call.argument(1, "axis", "dim") is not None and not keeps_axis
    return result._replace(layout=terms.PER_ROW) if drops_axis else result


@handles(f"{ARRAYS} {BUILT_IN}", "max min")
@handles(ARRAYS, "amax amin reduce_max reduce_min")
def _extreme(call: Call) -> Value:
    """max or min: of a list, along an axis, or left to be elementwise."""
    env, kind = call.env, call.word[-3:]
    if isinstance(call.operand, Items) and len(call.args) == 1 and not call.keywords:
        items = list(map(env.term, call.operand.values))
        if len(items) > 1 and not ("." in call.name and all(item.is_array for item in items)):
            return Tensor(terms.function(kind, *items))
    if _is_elementwise(call):
        return None
    if kind == "min":
        raise vectors.refusal(kind)
    return _row_maximum(call)


def _row_maximum(call: Call) -> Value:
    peak = Tensor(_reduced(call, partial(vectors.along_row, "max")))
    # A softmax is the same whatever is taken off its logits, so the maximum of all elements will do.
    if (axis := call.argument(1, "axis", "dim")) is not None:
        language.check_axis(call.env, call.word, axis)
    if call.name == "torch.max" and call.keywords.keys() & {"dim", "keepdim"}:
        return Items((peak, Unknown(vectors.refusal("max"))), names=("values", "indices"))
    return peak


def _is_elementwise(call: Call) -> bool:
    """torch.max(x, 0) is along axis 0, but torch.max(x, y) is elementwise."""
    if call.name in ("max", "min"):
        return len(call.args) != 1
    if call.name not in ("torch.max", "torch.min") or len(call.args) != 2:
        return "other" in call.keywords
    other = call.env.term(call.args[1])
    return other.is_array or other.varies or call.env.parameters.lacks_default(other.node)


@handles("torch", "chunk")
@handles("numpy jax.numpy tensorflow keras.ops mlx.core", "split")
def _halves(call: Call) -> Value:
    env, whole = call.env, call.operand
    count = call.argument(1, "chunks", "indices_or_sections", "num_or_size_splits")
    if env.term(count).literal != 2:
        raise Error(f"{call.name} makes parts that are not two halves.", "Write it for one element.")
    language.check_axis(env, call.name, call.argument(2, "axis", "dim"))
    layout, shared = object(), [whole] if isinstance(whole, Tensor) else []
    halves = (terms.function(half, env.term(whole))._replace(layout=layout) for half in vectors.HALVES)
    return Items(tuple(env.view(half, *shared) for half in halves))
