"""Calls that give the same numbers, perhaps as a copy or with another type or shape."""

from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.frontends import frameworks
from actcli.frontends.formula import softmax
from actcli.frontends.python import arrays, dtypes
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.special.call import ARRAYS, Call, handles
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Dotted, Items, Tensor, Unknown, Value


def _retyped(call: Call, change: Callable[[Term], Term], may_share: bool) -> Value:
    env, operand = call.env, call.operand
    if isinstance(operand, Items) and len({env.term(item).node for item in operand.values}) > 1:
        return _retyped_items(env, operand, change)
    if not isinstance(operand, Tensor):
        return Tensor(change(env.term(operand)._replace(is_array=True)))
    if isinstance(env.held(operand), Unknown):
        return operand  # it may still be filled
    term = env.term(operand)
    result = change(term._replace(is_array=True))
    if operand.is_list and term.varies:  # its items may differ in type
        result = result.computed_by(frameworks.short_name(call.name))
    return env.view(result, operand) if may_share and term.is_array else Tensor(result)


def _retyped_items(env: Environment, items: Items, change: Callable[[Term], Term]) -> Items:
    if any(map(env.varies, items.values)):
        return items
    return Items(tuple(Tensor(change(env.term(item)._replace(is_array=True))) for item in items.values))


def _bit_cast() -> Error:
    return Error("the bits of a number are read as another type.", "Write it with arithmetic.")


def _to_given_type(call: Call, term: Term) -> Term:
    names = [arg for arg in call.args[1:] if isinstance(arg, Dotted | str)]
    return arrays.cast(call.env, term, *names, call.keywords.get("dtype"))


@handles(ARRAYS, "array clone constant copy scalar_tensor")
@handles("copy", "copy deepcopy")
@handles("keras.initializers jax.nn.initializers torch.nn.initializers", "constant Constant")
@handles("tensorflow", "constant_initializer")
def _copy(call: Call) -> Value:
    return _retyped(call, partial(_to_given_type, call), may_share=False)


@handles(ARRAYS, "as_tensor asarray asanyarray atleast_1d convert_to_tensor from_numpy")
@handles("torch", "contiguous cpu cuda requires_grad_")
def _view(call: Call) -> Value:
    return _retyped(call, partial(_to_given_type, call), may_share=True)


@handles("torch.nn", "Parameter Buffer")
@handles("torch.autograd tensorflow keras flax.nnx", "Variable")
@handles("keras.backend", "variable")
@handles("flax.nnx", "Param")
def _new_leaf(call: Call) -> Value:
    return arrays.detached(call.env, _view(call), call.word)


@handles("torch", "tensor item numpy")
def _detached_copy(call: Call) -> Value:
    return arrays.detached(call.env, _copy(call), frameworks.short_name(call.name))


@handles("torch", "new_tensor")
def _new_tensor(call: Call) -> Value:
    """x.new_tensor(2.0) has the type of x."""
    copy = _detached_copy(call._replace(args=call.args[1:2]))
    return _cast(call._replace(args=[copy, call.args[0]]))


@handles(ARRAYS, "astype cast to type type_as")
def _cast(call: Call) -> Value:
    """To a type, or to that of another array."""
    if call.keywords.get("bitcast"):
        raise _bit_cast()
    targets = [*call.args[1:], call.keywords.get("dtype"), call.keywords.get("other")]
    return _retyped(call, lambda term: arrays.cast(call.env, term, *targets), may_share=True)


@handles(ARRAYS, dtypes.NAMES)
@handles("keras.backend", "cast_to_floatx")
def _cast_by_name(call: Call) -> Value:
    """x.half(), np.float32(x), K.cast_to_floatx(x)"""
    dtype = "float32" if call.word in ("Tensor", "new", "cast_to_floatx") else dtypes.named(call.name)
    return _retyped(call, lambda term: arrays.converted(call.env, term, dtype), may_share=True)


@handles("torch torch.cuda", "Tensor FloatTensor DoubleTensor new")
def _tensor_class(call: Call) -> Value:
    """torch.Tensor([3]) holds 3, but torch.Tensor(3) is three empty elements."""
    call = call._replace(args=call.args[1:]) if call.word == "new" else call
    operand = call.operand
    if isinstance(operand, Tensor) and not operand.is_list and not call.env.varies(operand):
        return Tensor(arrays.EMPTY)
    return _cast_by_name(call)


@handles(ARRAYS, "view reshape flatten ravel squeeze unsqueeze expand_dims repeat broadcast_to")
@handles(ARRAYS, "view_as reshape_as expand expand_as permute transpose")
def _reshape(call: Call) -> Value:
    if isinstance(call.operand, Items):
        call.env.term(call.operand)  # refuses different numbers, whose order may change
    if call.word == "view" and isinstance(call.argument(1, "dtype"), Dotted | str):
        raise _bit_cast()
    if call.word == "repeat" and call.env.varies(call.operand):
        raise Error("the input's elements are repeated.", "Write it for one element.")
    is_broadcast = call.word in ("expand", "expand_as", "broadcast_to")
    if is_broadcast and softmax.has_reduction(call.env.term(call.operand).node):
        return call.operand  # the arithmetic that follows would broadcast it in the same way
    return _retyped(call, partial(arrays.reshaped, rows=_new_rows(call)), may_share=True)


def _new_rows(call: Call) -> arrays.NewRows:
    if call.word in ("permute", "transpose"):
        return "split"
    if call.word in ("unsqueeze", "expand_dims"):
        return "whole" if call.env.whole_number(call.argument(1, "axis", "dim")) == 0 else "single"
    shape = call.argument(1, "shape", "newshape")
    held = map(call.env.held, shape.values if isinstance(shape, Items) else call.args[1:])
    # A length that comes from the input's own shape counts as -1.
    lengths = [item.literal if isinstance(item, Term) and not item.varies else -1 for item in held]
    if lengths[-1:] == [1]:
        return "single"
    return "whole" if set(lengths) <= {1, -1} else "split"


@handles("torch", "detach")
@handles("jax.lax tensorflow keras.ops keras.backend mlx.core", "stop_gradient")
def _detach(call: Call) -> Value:
    return arrays.detached(call.env, call.operand, call.word)


@handles("torch", "copy_")
def _source_of_copy(call: Call) -> Value:
    """a.copy_(b)"""
    return arrays.in_place(call.env, call.operand, call.argument(1, "src", "other"))
