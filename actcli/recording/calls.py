"""A call of a torch function, and what its name says about it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from torch import Tensor

# Names have no underscores at either end, so one stands for F.relu, torch.relu, x.relu() and x.relu_().
ACTIVATIONS = frozenset({
    "celu", "elu", "erf", "gelu", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu",
    "log_sigmoid", "mish", "prelu", "relu", "relu6", "rrelu", "selu", "sigmoid", "silu", "softplus",
    "softshrink", "softsign", "special_expit", "tanh", "tanhshrink", "threshold",
})  # fmt: skip
# These have many other uses, so they count as activations only straight after a layer.
ACTIVATIONS_AFTER_LAYERS = frozenset({
    "abs", "arctan", "asinh", "atan", "clamp", "clamp_max", "clamp_min", "clip", "cos", "erfc", "exp",
    "expm1", "floor", "logaddexp", "maximum", "minimum", "round", "sign", "sin", "special_ndtr", "where",
})  # fmt: skip
NONLINEAR = ACTIVATIONS_AFTER_LAYERS | {
    "log", "log1p", "pow", "rdiv", "reciprocal", "rpow", "rsqrt", "rtruediv", "sqrt", "square",
}  # fmt: skip
CASTS = frozenset({"bfloat16", "clone", "contiguous", "double", "float", "half", "to", "type", "type_as"})
PRODUCTS = frozenset({"mul", "multiply", "rmul", "imul"})
POWERS = PRODUCTS | {"pow", "square"}
SCALINGS = PRODUCTS | {"div", "truediv"}
SUMS = frozenset({"add", "radd", "iadd", "sub", "rsub", "isub"})
ELEMENTWISE = ACTIVATIONS | NONLINEAR | CASTS | SCALINGS | SUMS | {
    "detach", "ge", "gt", "le", "lt", "masked_fill", "neg", "ones_like", "zeros_like",
}  # fmt: skip
MEASURED = ELEMENTWISE | {"glu", "max", "min"}  # the calls that are looked at before they run
REDUCTIONS = frozenset({"amax", "amin", "cumsum", "max", "mean", "min", "norm", "std", "sum", "var"})


@dataclass(slots=True)
class Call:
    """A function with its arguments."""

    function: Callable[..., Any]
    args: Sequence[Any]
    kwargs: dict[str, Any]
    name: str
    tensors: list[Tensor]  # among the arguments, in order
    may_overwrite: bool  # its first tensor
    splits_by_sample: bool = False  # it gives the same results if it is run on a few samples at a time

    @staticmethod
    def of(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> "Call":
        tensors = []
        for argument in (*args, *kwargs.values()) if kwargs else args:
            if isinstance(argument, Tensor):
                tensors.append(argument)
            elif holds_tensors(argument):
                tensors += [item for item in argument if isinstance(item, Tensor)]
        name, may_overwrite = _parsed(getattr(function, "__name__", ""))
        if len(tensors) == 2 and name in ("max", "min"):
            name += "imum"
        return Call(function, args, kwargs, name, tensors, may_overwrite or bool(kwargs.get("inplace")))

    def with_arguments(self, others: Mapping[int, Any]) -> "Call":
        """With `others`, by the id of the argument that each replaces, and with no `out`."""
        args = [others.get(id(value), value) for value in self.args]
        kwargs = {name: others.get(id(value), value) for name, value in self.kwargs.items() if name != "out"}
        return Call(self.function, args, kwargs, self.name, [], self.may_overwrite, self.splits_by_sample)

    def run(self, change: Callable[[Any], Any]) -> Any:
        """Make the call, with each argument passed through `change`."""
        kwargs = {name: change(value) for name, value in self.kwargs.items()}
        return self.function(*map(change, self.args), **kwargs)


def holds_tensors(value: Any) -> bool:
    return isinstance(value, (tuple, list)) and len(value) > 0 and isinstance(value[0], Tensor)


def name_of(function: Callable[..., Any]) -> str:
    return _parsed(getattr(function, "__name__", ""))[0]


@cache
def _parsed(name: str) -> tuple[str, bool]:
    """From `relu_` or aten's `relu_.default`: "relu", and whether it may work in place."""
    name = name.partition(".")[0]
    return name.strip("_"), name.endswith("_")
