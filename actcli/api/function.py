"""A function as an object: read once, and then called on arrays."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from actcli.api.options import Number, as_text, whole
from actcli.api.precision import read_precision
from actcli.compute.values import Evaluator
from actcli.data import TASK, row_blocks
from actcli.errors import Error, excerpt
from actcli.frontends.callables import from_callable
from actcli.frontends.functions import AnyFunction, VectorFunction, bind
from actcli.inputs.memory import as_array
from actcli.parallel import in_order


@dataclass(frozen=True, repr=False, eq=False)
class Function:
    """A function that has been read, to call on arrays or to ask questions about. `function` makes one.

    >>> import actcli
    >>> actcli.function("relu")([-1, 2], derivative=1)
    array([0., 1.])
    """

    definition: AnyFunction
    _evaluators: dict[tuple, Evaluator] = field(default_factory=dict, init=False)

    def __call__(
        self,
        x: Any,
        /,
        derivative: int = 0,
        *,
        dtype: str | None = None,
        inner_dtype: str | None = None,
        exact: bool = False,
    ) -> np.ndarray:
        """The values, or one derivative, in float64 and the shape of x. Outside the domain they are NaN.

        Args:
            x: a number, a list, an array or a tensor.
            derivative: 0, 1 or 2.
            dtype: with `inner_dtype` and `exact`, how to round, as in `evaluate`.
        """
        key = derivative, dtype, inner_dtype, exact
        try:
            evaluator = self._evaluators[key]
        except (KeyError, TypeError):  # these two refuse what cannot be a key
            order, precision = (
                whole("derivative", derivative, 0, 2),
                read_precision(dtype, inner_dtype, exact),
            )
            evaluator = self._evaluators[key] = Evaluator([self.definition], order, precision, explains=False)
        array = as_array(x)
        if isinstance(self.definition, VectorFunction):
            self.definition.check_shape(array.shape)
            if self.definition.kind.gate:
                from actcli.api.halves import gated_values

                return gated_values(self.definition, _float64(array), evaluator.order, evaluator.precision)
        return _last_output(evaluator, array)[()]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed in reading it."""
        return self.definition.notes

    @property
    def label(self) -> str:
        return self.definition.label

    def __repr__(self) -> str:
        settings = getattr(self.definition, "settings", {})
        return f"actcli.function({', '.join([repr(self.label), *map('='.join, settings.items())])})"

    def __eq__(self, other: object) -> bool:
        """The same label, and the same steps."""
        if not (isinstance(other, Function) and other.label == self.label):
            return False
        own, theirs = (getattr(side.definition, "typed", side.definition) for side in (self, other))
        return own == theirs

    def __hash__(self) -> int:
        return hash(self.label)

    def __reduce__(self) -> tuple[type["Function"], tuple[AnyFunction]]:
        return Function, (self.definition,)


def _float64(x: np.ndarray) -> np.ndarray:
    if x.dtype == np.float64:
        return x
    with np.errstate(all="ignore"):  # of a signalling NaN, or a long double beyond float64
        return x.astype(np.float64)


def _last_output(evaluator: Evaluator, x: np.ndarray) -> np.ndarray:
    def outputs(block: np.ndarray) -> np.ndarray:
        return evaluator(_float64(block))[0][-1]

    if x.size <= TASK:
        return outputs(x)
    rows = x.reshape(-1, x.shape[-1]) if evaluator.has_vector else x.reshape(-1)
    result = np.empty(rows.shape)
    for _ in in_order(lambda block: np.copyto(result[block], outputs(rows[block])), row_blocks(rows)):
        pass
    return result.reshape(x.shape)


def function(
    written: str | Callable[..., Any], /, *, set: Mapping[str, Number] | None = None, **parameters: Number
) -> Function:
    """Read a function once, to use it many times.

    >>> import actcli
    >>> swish = actcli.function("x*sigmoid(beta*x)", beta=2)
    >>> float(swish(0, derivative=1))
    0.5

    Args:
        written: whatever the command line takes as a FUNCTION, or a Python function or layer.
        set: the values of parameters. They can also be given as keywords.
    """
    if isinstance(written, Function):
        if set or parameters:
            raise Error(
                f"{excerpt(written.label)} has its parameters already.", "Make it anew from its text."
            )
        return written
    values = {name: [as_text(value)] for name, value in {**(set or {}), **parameters}.items()}
    (found,) = bind([[written if isinstance(written, str) else from_callable(written)]], values, {})
    if len({getattr(channel, "typed", None) for channel in found}) > 1:
        raise Error(
            f"its {len(found)} channels are different functions.",
            "Give it to a question such as check_monotonic, which answers for each channel.",
        )
    label = found[0].label
    return Function(found[0]._replace(label=label.removesuffix("[channel=0]") if len(found) > 1 else label))
