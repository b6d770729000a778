"""Python's own functions."""

from actcli.errors import Error
from actcli.frontends.python import arrays, dtypes, terms
from actcli.frontends.python.dtypes import BOOL, INT, REAL
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.special.call import BUILT_IN, SHAPE, Call, handles
from actcli.frontends.python.values import Items, Tensor, Unknown, Value


@handles(BUILT_IN, "float")
def _float(call: Call) -> Value:
    text = call.operand
    if isinstance(text, str) and text.lower().lstrip("+-") in ("inf", "infinity"):
        infinity = terms.named_constant("inf")
        return Tensor(terms.negative(infinity) if text[0] == "-" else infinity)
    term = call.env.term(call.operand)
    if term.varies and not term.is_truth:  # what follows works in float64
        term = term.computed_by("float")
    return Tensor(term._replace(dtype=dtypes.common(term.dtype, REAL), may_be_int=False))


@handles(BUILT_IN, "int bool")
def _int_or_bool(call: Call) -> Value:
    return Tensor(
        arrays.converted(call.env, call.env.term(call.operand), INT if call.name == "int" else BOOL)
    )


@handles(BUILT_IN, "map")
def _map(call: Call) -> Value:
    if len(call.args) != 2 or not call.env.varies(call.args[1]):
        return None
    return call.invoke(call.operand, [Tensor(call.env.term(call.args[1]))], {})


@handles(BUILT_IN, "list tuple")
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


@handles(BUILT_IN, "range")
@handles("triton.language", "range static_range")
def _range(call: Call) -> Value:
    bounds = [fixed_integer(call.env, arg) for arg in call.args]
    if not 1 <= len(bounds) <= 3 or bounds[2:] == [0]:
        raise Error("range was given the wrong arguments.", "It takes start, stop and step.")
    items = []
    for number in range(*bounds):
        call.env.spend()
        items.append(_integer(number))
    return Items(tuple(items))


@handles(BUILT_IN, "len")
def _len(call: Call) -> Value:
    return _integer(len(_items(call.operand)))


@handles(BUILT_IN, "reversed")
def _reversed(call: Call) -> Value:
    return Items(_items(call.operand)[::-1], is_iterator=True)


@handles(BUILT_IN, "enumerate")
def _enumerate(call: Call) -> Value:
    start = fixed_integer(call.env, call.argument(1, "start", default=False))
    pairs = (Items((_integer(place), item)) for place, item in enumerate(_items(call.operand), start))
    return Items(tuple(pairs), is_iterator=True)


@handles(BUILT_IN, "zip")
def _zip(call: Call) -> Value:
    return Items(tuple(map(Items, zip(*map(_items, call.args)))), is_iterator=True)
