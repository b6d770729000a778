"""Calls that no formula describes: making and casting arrays, wrapping functions, and Python's built-ins.

`SPECIAL`, at the end, gives the handler for each full name. A handler returns None to leave a call to the
rows or the formula language, as that of `max` does with max(x, 0).
"""

from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends import frameworks
from actcli.frontends.python import arrays, dtypes, language, terms, vectors
from actcli.frontends.python.dtypes import BOOL, INT, REAL
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import (
    Dotted,
    Indices,
    Invoke,
    Items,
    Keywords,
    Native,
    Tensor,
    Unknown,
    Value,
    finished_by,
)

SHAPE = Unknown(Error("the shape of the input is used.", "Write it for one element."))
_OPERAND_KEYWORDS = ("data", "value", "initial_value", "x", "input", "tensor")


class Call(NamedTuple):
    """One call, and what a handler needs to follow it."""

    env: Environment
    invoke: Invoke
    name: str  # in full
    args: list[Value]
    keywords: Keywords

    @property
    def word(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def operand(self) -> Value:
        return self.argument(0, *_OPERAND_KEYWORDS)

    def argument(self, place: int, *names: str, default: Value = None) -> Value:
        """The one at that place, or else under one of these names."""
        if place < len(self.args):
            return self.args[place]
        return next((self.keywords[name] for name in names if name in self.keywords), default)


Handler = Callable[[Call], Value]


# The same numbers, perhaps of another type or shape.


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


def _to_given_type(call: Call, term: Term) -> Term:
    names = [arg for arg in call.args[1:] if isinstance(arg, Dotted | str)]
    return arrays.cast(call.env, term, *names, call.keywords.get("dtype"))


def _copy(call: Call) -> Value:
    return _retyped(call, partial(_to_given_type, call), may_share=False)


def _view(call: Call) -> Value:
    return _retyped(call, partial(_to_given_type, call), may_share=True)


def _detached_copy(call: Call) -> Value:
    return arrays.detached(call.env, _copy(call), frameworks.short_name(call.name))


def _new_tensor(call: Call) -> Value:
    """x.new_tensor(2.0) has the type of x."""
    copy = _detached_copy(call._replace(args=call.args[1:2]))
    return _cast(call._replace(args=[copy, call.args[0]]))


def _cast(call: Call) -> Value:
    """To a type, or to that of another array."""
    targets = [*call.args[1:], call.keywords.get("dtype")]
    return _retyped(call, lambda term: arrays.cast(call.env, term, *targets), may_share=True)


def _cast_by_name(call: Call) -> Value:
    """x.half(), np.float32(x), K.cast_to_floatx(x)"""
    dtype = "float32" if call.word in ("Tensor", "new", "cast_to_floatx") else dtypes.named(call.name)
    return _retyped(call, lambda term: arrays.converted(call.env, term, dtype), may_share=True)


def _tensor_class(call: Call) -> Value:
    """torch.Tensor([3]) holds 3, but torch.Tensor(3) is three empty elements."""
    call = call._replace(args=call.args[1:]) if call.word == "new" else call
    operand = call.operand
    if isinstance(operand, Tensor) and not operand.is_list and not call.env.varies(operand):
        return Tensor(arrays.EMPTY)
    return _cast_by_name(call)


def _reshape(call: Call) -> Value:
    if isinstance(call.operand, Items):
        call.env.term(call.operand)  # refuses different numbers, whose order may change
    if call.word == "repeat" and call.env.varies(call.operand):
        raise Error("the input's elements are repeated.", "Write it for one element.")
    return _retyped(
        call, lambda term: term._replace(layout=object()) if term.varies else term, may_share=True
    )


def _detach(call: Call) -> Value:
    return arrays.detached(call.env, call.operand, call.word)


def _source_of_copy(call: Call) -> Value:
    """a.copy_(b)"""
    return arrays.in_place(call.env, call.operand, call.argument(1, "src", "other"))


# New arrays.


def _filled(call: Call, fill: Term) -> Tensor:
    dtype = _type_of_new(call, fill)
    return Tensor(arrays.converted(call.env, fill, dtype)._replace(is_array=True, dtype=dtype))


def _type_of_new(call: Call, fill: Term) -> str:
    """The one that is named, or else that of the array that it is modelled on, or else its fill's."""
    is_modelled = call.word.startswith("new_") or call.word.endswith("_like")
    model = call.env.held(call.operand) if is_modelled else None
    named = call.keywords.get("dtype") or next(
        (arg for arg in call.args[1:] if isinstance(arg, Dotted)), None
    )
    return arrays.cast(call.env, model if isinstance(model, Term) else fill, named).dtype


def _zeros(call: Call) -> Value:
    return _filled(call, terms.constant(Fraction(0)))


def _ones(call: Call) -> Value:
    return _filled(call, terms.constant(Fraction(1)))


def _full(call: Call) -> Value:
    fill = call.argument(2 if call.word == "new_full" else 1, "fill_value", "val", "value")
    return _filled(call, call.env.term(fill))


def _empty(call: Call) -> Value:
    if not dtypes.holds(_type_of_new(call, terms.constant(Fraction(0))), REAL):
        raise Error("an empty array of integers is made.", "Start it with zeros.")
    return Tensor(arrays.EMPTY)


def _random(call: Call) -> Value:
    """It may still be filled, or be set as a parameter."""
    return Tensor(Unknown(Error(f"{call.word} gives no fixed value.", "Put a number in its place.")))


# Along an axis.


def _sum(call: Call) -> Value:
    if call.name == "sum" and isinstance(call.operand, Items):
        start = call.env.term(call.argument(1, "start", default=False))
        addends = map(call.env.term, call.operand.values)
        return Tensor(reduce(partial(terms.binary, "+", at_least=INT), addends, start))
    return _along_row(call, partial(vectors.along_row, "sum"))


def _log_sum_exp(call: Call) -> Value:
    if call.keywords.keys() - {"axis", "dim", "keepdim", "keepdims"}:
        raise vectors.refusal("sum")
    return _along_row(call, vectors.log_sum_exp)


def _along_row(call: Call, reduction: Callable[[Term], Term]) -> Value:
    result = reduction(call.env.term(call.operand))
    language.check_axis(call.env, call.word, call.argument(1, "axis", "dim"))
    return Tensor(result.computed_by(frameworks.short_name(call.name)))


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
    peak = Tensor(vectors.along_row("max", call.env.term(call.operand)))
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


def _halves(call: Call) -> Value:
    env, whole = call.env, call.operand
    count = call.argument(1, "chunks", "indices_or_sections", "num_or_size_splits")
    if env.term(count).literal != 2:
        raise Error(f"{call.name} makes parts that are not two halves.", "Write it for one element.")
    language.check_axis(env, call.name, call.argument(2, "axis", "dim"))
    layout, shared = object(), [whole] if isinstance(whole, Tensor) else []
    halves = (terms.function(half, env.term(whole))._replace(layout=layout) for half in vectors.HALVES)
    return Items(tuple(env.view(half, *shared) for half in halves))


# Choices.


def _indices(call: Call) -> Value:
    """where, if it is given only the condition."""
    if len(call.args) == 1 and not call.keywords:
        return Indices(terms.truth(call.env.term(call.operand)))
    return None


def _select(call: Call) -> Value:
    """Where several conditions hold, the first one wins."""
    match call.args[:2]:
        case [Items(tests), Items(choices)] if len(tests) == len(choices):
            return _last_that_holds(call.env, tests[::-1], choices[::-1], call.argument(2, "default"))
    raise Error("select was given the wrong arguments.", "Give it two lists.")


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


# Functions of functions.


def _partial(call: Call) -> Value:
    function, first = call.operand, call.args[1:]
    return Native(lambda args, keywords: call.invoke(function, [*first, *args], call.keywords | keywords))


def _same_function(call: Call) -> Value:
    """It only compiles or maps the function."""
    return call.operand


def _custom_gradient(call: Call) -> Value:
    return with_own_backward(call.env, call.invoke, call.operand, call.word)


def with_own_backward(env: Environment, invoke: Invoke, function: Value, wrapper: str) -> Value:
    """A function whose gradient is not that of its steps, such as one under custom_vjp or no_grad."""

    def finish(result: Value) -> Value:
        env.findings.unseen_backward.append(wrapper)
        if wrapper == "custom_gradient" and isinstance(result, Items) and result.values:
            return result.values[0]  # the other is the gradient
        return result

    return finished_by(finish, function, invoke)


def _sequential(call: Call) -> Value:
    layers = call.operand.values if isinstance(call.operand, Items) else call.args

    def forward(inputs: list[Value], _: Keywords) -> Value:
        for layer in layers:
            inputs = [call.invoke(layer, inputs, {})]
        return inputs[0] if inputs else None

    return Native(forward)


def _vectorize(call: Call) -> Value:
    """numpy calls the function on each element, and gives every result the type of the first."""
    if not call.args:
        return Native(lambda args, _: _vectorize(call._replace(args=args)))
    env, types = call.env, call.argument(1, "otypes")

    def finish(result: Value) -> Value:
        term, env.findings.takes_numbers = env.term(result), True
        if term.may_be_int and not types:
            cause = "np.vectorize cuts every result to an integer if the first is one, as it may be here."
            raise Error(cause, "Give it otypes=[float].")
        first_type = next(iter(types.values), None) if isinstance(types, Items) else types
        return Tensor(arrays.cast(env, term, first_type))

    return finished_by(finish, call.operand, call.invoke)


def _keras_activation(call: Call) -> Value:
    return Dotted(f"keras.activations.{call.operand}") if isinstance(call.operand, str) else call.operand


def initial_value(invoke: Invoke, initializer: Value) -> Value:
    """What a Keras weight starts at. The initializer may be a name, a class or an instance."""
    if isinstance(initializer, str):
        initializer = Dotted(f"keras.initializers.{initializer}")
    return invoke(initializer, [], {}) if isinstance(initializer, Dotted) else initializer


def _keras_initializer(call: Call) -> Value:
    return initial_value(call.invoke, call.operand)


def _get_variable(call: Call) -> Value:
    return initial_value(call.invoke, call.keywords.get("initializer", "random"))


# Python's built-ins.


def _float(call: Call) -> Value:
    text = call.operand
    if isinstance(text, str) and text.lower().lstrip("+-") in ("inf", "infinity"):
        infinity = terms.named_constant("inf")
        return Tensor(terms.negative(infinity) if text[0] == "-" else infinity)
    term = call.env.term(call.operand)
    return Tensor(term._replace(dtype=dtypes.common(term.dtype, REAL), may_be_int=False))


def _int_or_bool(call: Call) -> Value:
    return Tensor(
        arrays.converted(call.env, call.env.term(call.operand), INT if call.name == "int" else BOOL)
    )


def _map(call: Call) -> Value:
    if len(call.args) != 2 or not call.env.varies(call.args[1]):
        return None
    return call.invoke(call.operand, [Tensor(call.env.term(call.args[1]))], {})


def _list(call: Call) -> Value:
    return Items(call.operand.values) if isinstance(call.operand, Items) else call.operand


def _items(value: Value) -> tuple[Value, ...]:
    if isinstance(value, Items):
        return value.values
    raise value.error if isinstance(value, Unknown) else SHAPE.error


def _integer(number: int) -> Tensor:
    return Tensor(terms.constant(number))


def fixed_integer(env: Environment, value: Value) -> int:
    """A bound of a range or of a slice."""
    number = env.whole_number(value)
    if number is None:
        raise Error("a count is not a fixed whole number.", "Write the number in the code.")
    return number


def _range(call: Call) -> Value:
    bounds = [fixed_integer(call.env, arg) for arg in call.args]
    if not 1 <= len(bounds) <= 3 or bounds[2:] == [0]:
        raise Error("range was given the wrong arguments.", "It takes start, stop and step.")
    items = []
    for number in range(*bounds):
        call.env.spend()
        items.append(_integer(number))
    return Items(tuple(items))


def _len(call: Call) -> Value:
    return _integer(len(_items(call.operand)))


def _reversed(call: Call) -> Value:
    return Items(_items(call.operand)[::-1])


def _enumerate(call: Call) -> Value:
    start = fixed_integer(call.env, call.argument(1, "start", default=False))
    return Items(
        tuple(Items((_integer(place), item)) for place, item in enumerate(_items(call.operand), start))
    )


def _zip(call: Call) -> Value:
    return Items(tuple(map(Items, zip(*map(_items, call.args)))))


# A method of an array is looked up under torch, or under jax.numpy in code that names only JAX.
_ARRAYS = "torch numpy jax.numpy tensorflow keras.ops keras.backend mlx.core triton.language"
_INITIALIZERS = "torch.nn.init keras.initializers jax.nn.initializers torch.nn.initializers"
_BUILT_IN = "."
_TABLE: tuple[tuple[Handler, str, str], ...] = (  # handler, modules, names
    (_copy, _ARRAYS, "array clone constant copy scalar_tensor"),
    (_copy, "copy", "copy deepcopy"),
    (_copy, "keras.initializers jax.nn.initializers torch.nn.initializers", "constant Constant"),
    (_copy, "tensorflow", "constant_initializer"),
    (_detached_copy, "torch", "tensor item numpy"),
    (_new_tensor, "torch", "new_tensor"),
    (_view, _ARRAYS, "as_tensor asarray asanyarray atleast_1d convert_to_tensor from_numpy"),
    (_view, "torch", "contiguous cpu cuda requires_grad_"),
    (_view, "torch.nn", "Parameter Buffer"),
    (_view, "torch.autograd tensorflow keras flax.nnx", "Variable"),
    (_view, "keras.backend", "variable"),
    (_view, "flax.nnx", "Param"),
    (_cast, _ARRAYS, "astype cast to type type_as"),
    (_cast_by_name, _ARRAYS, dtypes.NAMES),
    (_cast_by_name, "keras.backend", "cast_to_floatx"),
    (_tensor_class, "torch torch.cuda", "Tensor FloatTensor DoubleTensor new"),
    (_reshape, _ARRAYS, "view reshape flatten ravel squeeze unsqueeze expand_dims repeat broadcast_to"),
    (_reshape, _ARRAYS, "view_as reshape_as expand expand_as permute transpose"),
    (_detach, "torch", "detach"),
    (_detach, "jax.lax tensorflow keras.ops keras.backend mlx.core", "stop_gradient"),
    (_source_of_copy, "torch", "copy_"),
    (
        _zeros,
        f"{_ARRAYS} {_INITIALIZERS}",
        "zero zeros zeros_like new_zeros Zeros zeros_init zeros_initializer",
    ),
    (_ones, f"{_ARRAYS} {_INITIALIZERS}", "ones ones_like new_ones Ones ones_init ones_initializer"),
    (_full, _ARRAYS, "fill full full_like new_full"),
    (_full, "torch.nn.init", "constant"),
    (_empty, _ARRAYS, "empty empty_like new_empty"),
    (_random, f"torch numpy.random tensorflow.random {_INITIALIZERS}", "rand randn normal uniform random"),
    (_random, "torch", "rand_like randn_like"),
    (_sum, f"{_ARRAYS} {_BUILT_IN}", "sum"),
    (_sum, "tensorflow", "reduce_sum"),
    (_log_sum_exp, "torch scipy.special jax.nn jax.scipy.special keras.ops mlx.core", "logsumexp"),
    (_log_sum_exp, "tensorflow", "reduce_logsumexp"),
    (_extreme, f"{_ARRAYS} {_BUILT_IN}", "max min"),
    (_extreme, _ARRAYS, "amax amin reduce_max reduce_min"),
    (_halves, "torch", "chunk"),
    (_halves, "numpy jax.numpy tensorflow keras.ops mlx.core", "split"),
    (_indices, "numpy torch", "where"),
    (_select, "numpy jax.numpy", "select"),
    (_piecewise, "numpy jax.numpy", "piecewise"),
    (_partial, "functools", "partial"),
    (_same_function, "torch jax mlx.core", "compile jit vmap"),
    (_same_function, "torch.jit", "script"),
    (_same_function, "tensorflow", "function"),
    (_same_function, "jax.numpy", "vectorize"),
    (_custom_gradient, "jax", "custom_jvp custom_vjp custom_gradient"),
    (_custom_gradient, "tensorflow keras.ops", "custom_gradient"),
    (_sequential, "torch.nn keras keras.models flax.linen flax.nnx mlx.nn", "Sequential"),
    (_vectorize, "numpy", "vectorize"),
    (_keras_activation, "keras.activations", "get"),
    (_keras_initializer, "keras.initializers", "get"),
    (_get_variable, "tensorflow", "get_variable"),
    (_float, _BUILT_IN, "float"),
    (_int_or_bool, _BUILT_IN, "int bool"),
    (_map, _BUILT_IN, "map"),
    (_list, _BUILT_IN, "list tuple"),
    (_range, _BUILT_IN, "range"),
    (_range, "triton.language", "range static_range"),
    (_len, _BUILT_IN, "len"),
    (_reversed, _BUILT_IN, "reversed"),
    (_enumerate, _BUILT_IN, "enumerate"),
    (_zip, _BUILT_IN, "zip"),
)
SPECIAL: dict[str, Handler] = {
    f"{module}.{name}".lstrip("."): handler
    for handler, modules, names in _TABLE
    for module in modules.split()
    for name in names.split()
}
