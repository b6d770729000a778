"""One call that is being followed, and the table of handlers by full name."""

from collections.abc import Callable
from typing import NamedTuple

from actcli.errors import Error
from actcli.frontends.python.environment import Environment
from actcli.frontends.python.values import Invoke, Keywords, Unknown, Value

# A method of an array is looked up under torch, or under jax.numpy in code that names only JAX.
ARRAYS = "torch numpy jax.numpy tensorflow keras.ops keras.backend mlx.core triton.language"
BUILT_IN = "."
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


SPECIAL: dict[str, Handler] = {}


def handles(modules: str, names: str) -> Callable[[Handler], Handler]:
    """Enter a handler in the table, for each of these names in each of these modules."""

    def enter(handler: Handler) -> Handler:
        for module in modules.split():
            for name in names.split():
                SPECIAL[f"{module}.{name}".lstrip(".")] = handler
        return handler

    return enter
