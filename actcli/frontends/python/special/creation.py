"""Calls that make a new array, all of whose elements are alike."""

from fractions import Fraction

from actcli.errors import Error
from actcli.frontends.python import arrays, dtypes, terms
from actcli.frontends.python.dtypes import REAL
from actcli.frontends.python.special.call import ARRAYS, Call, handles
from actcli.frontends.python.terms import Term
from actcli.frontends.python.values import Dotted, Tensor, Unknown, Value

_INITIALIZERS = "torch.nn.init keras.initializers jax.nn.initializers torch.nn.initializers"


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
    dtype = arrays.cast(call.env, model if isinstance(model, Term) else fill, named).dtype
    return "float64" if dtype == REAL and call.env.is_numpy else dtype


@handles(f"{ARRAYS} {_INITIALIZERS}", "zero zeros zeros_like new_zeros Zeros zeros_init zeros_initializer")
def _zeros(call: Call) -> Value:
    return _filled(call, terms.constant(Fraction(0)))


@handles(f"{ARRAYS} {_INITIALIZERS}", "ones ones_like new_ones Ones ones_init ones_initializer")
def _ones(call: Call) -> Value:
    return _filled(call, terms.constant(Fraction(1)))


@handles(ARRAYS, "fill full full_like new_full")
@handles("torch.nn.init", "constant")
def _full(call: Call) -> Value:
    fill = call.argument(2 if call.word == "new_full" else 1, "fill_value", "val", "value")
    return _filled(call, call.env.term(fill))


@handles(ARRAYS, "empty empty_like new_empty")
def _empty(call: Call) -> Value:
    if not dtypes.holds(_type_of_new(call, terms.constant(Fraction(0))), REAL):
        raise Error("an empty array of integers is made.", "Start it with zeros.")
    return Tensor(arrays.EMPTY)


@handles(f"torch numpy.random tensorflow.random {_INITIALIZERS}", "rand randn normal uniform random")
@handles("torch", "rand_like randn_like")
def _random(call: Call) -> Value:
    """It may still be filled, or be set as a parameter."""
    return Tensor(Unknown(Error(f"{call.word} gives no fixed value.", "Put a number in its place.")))
