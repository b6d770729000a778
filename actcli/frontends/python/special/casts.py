"""Calls that give the same numbers, perhaps as a copy or with another type or shape."""

from collections.abc import Callable
from functools import partial

from actcli.errors import Error
from actcli.frontends import frameworks
from actcli.frontends.python import arrays, dtypes
from actcli.frontends.python.special.call import ARRAYS, Call, handles
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Dotted, Items, Tensor, Unknown, Value


def _retyped(call: Call, change: Callable[[Term], Term], may_share: bool) -> Value:
    env, operand = call.env, call.operand
    if isinstance(operand, Items) and len({env.term(item).node for item in operand.values}) > 1:
        if any(map(env.varies, operand.values)):
            return operand
        return Items(tuple(Tensor(change(env.term(item)._replace(is_array=True))) for item in operand.values))
    if isinstance(operand, Tensor) and isinstance(env.held(operand), Unknown):
        return operand  # it may still be filled
    term = env.term(operand)
    result = change(term._replace(is_array=True))
    if may_share and term.is_array and isinstance(operand, Tensor):
        return env.view(result, operand)
    return Tensor(result)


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
@handles("torch.nn", "Parameter Buffer")
@handles("torch.autograd tensorflow keras flax.nnx", "Variable")
@handles("keras.backend", "variable")
@handles("flax.nnx", "Param")
def _view(call: Call) -> Value:
    return _retyped(call, partial(_to_given_type, call), may_share=True)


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
    targets = [*call.args[1:], call.keywords.get("dtype")]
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
    return _retyped(call, partial(arrays.reshaped, regroups=_regroups(call)), may_share=True)


def _regroups(call: Call) -> bool:
    """Whether it moves the last axis, or gives an axis a fixed length above 1."""
    if call.word not in ("view", "reshape"):
        return call.word in ("permute", "transpose")
    shape = call.argument(1, "shape")
    lengths = map(call.env.held, shape.values if isinstance(shape, Items) else call.args[1:])
    return any(isinstance(length, Term) and (length.literal or 0) > 1 for length in lengths)


@handles("torch", "detach")
@handles("jax.lax tensorflow keras.ops keras.backend mlx.core", "stop_gradient")
def _detach(call: Call) -> Value:
    return arrays.detached(call.env, call.operand, call.word)


@handles("torch", "copy_")
def _source_of_copy(call: Call) -> Value:
    """a.copy_(b)"""
    return arrays.in_place(call.env, call.operand, call.argument(1, "src", "other"))
