"""A live callable's formula: read from its source, or else traced, and then probed."""

import inspect
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from actcli.errors import Error
from actcli.frontends.formula import builder
from actcli.frontends.formula.binding import ParameterError
from actcli.frontends.formula.reading import Reading
from actcli.frontends.live import probe
from actcli.frontends.live.calls import Caller, array_caller, tensor_caller
from actcli.frontends.live.state import Snapshot
from actcli.frontends.python.live import read

_TRIAL_VALUE = 0.75  # of an argument that has no default
_UNCHECKED = "it could not be called on trial inputs, so its formula was not checked against it."


def checked_readings(code: Callable[..., Any], given: Collection[str]) -> list[Reading]:
    """One for each channel. Reading comes first, since it keeps the names of parameters."""
    try:
        reading = read(code, given)
    except Error as refusal:
        if "torch" not in sys.modules:
            raise
        return _traced(_caller(_function_of_x(code), _is_beside_torch(code)), refusal)
    unset = [name for name, default in reading.parameters.items() if default is None]
    function = _function_of_x(code, reading.variable, dict.fromkeys(unset, _TRIAL_VALUE))
    values = dict.fromkeys(unset, builder.number(Fraction(_TRIAL_VALUE)))
    caller = None
    try:
        if probe.vector_call(reading):
            if probe.check_vector(function, reading, values):
                return [reading]
        elif caller := _caller(function, is_torch=reading.origin.autograd == "PyTorch"):
            readings = [reading] * caller.layout.channels
            probe.check(caller, readings, values)
            return readings
    except ParameterError:  # the defaults do not suit it, but the values that are given may
        pass
    except Error as disagreement:
        return _traced(None if unset else caller, disagreement)
    return [reading._replace(notes=(*reading.notes, _UNCHECKED))]


def _is_beside_torch(code: object) -> bool:
    """Whether it is a function that names no module, in a file or a notebook that has imported torch."""
    known = getattr(code, "__globals__", {})
    names = getattr(getattr(code, "__code__", None), "co_names", ())
    return "torch" in known and not any(inspect.ismodule(known.get(name)) for name in names)


def _traced(caller: Caller | None, refusal: Error) -> list[Reading]:
    """`refusal` is why reading failed, which stands if the code cannot be traced at all."""
    if not (caller and caller.takes_tensors):
        raise refusal
    from actcli.frontends.live.trace import trace

    readings = trace(caller)
    probe.check_repeatable(caller)
    probe.check(caller, readings, is_traced=True)
    return readings


def _caller(function: Callable[[Any], Any], is_torch: bool = False) -> Caller | None:
    """Code that has nothing of PyTorch's only gets tensors if it takes nothing else."""
    state = Snapshot(function)
    if "torch" not in sys.modules:
        return array_caller(function, state)
    first, second = (
        (tensor_caller, array_caller) if is_torch or state.uses_torch else (array_caller, tensor_caller)
    )
    return first(function, state) or second(function, state)


def _function_of_x(code: Any, variable: str = "x", arguments: dict[str, float] | None = None) -> Any:
    """What to call. A class is built with its defaults, as the reader takes it."""
    if not inspect.isclass(code):
        return partial(_by_keyword, code, variable, arguments) if arguments else code
    if hasattr(code, "backward") and hasattr(code, "apply"):  # an autograd.Function
        return code.apply
    with suppress(Exception), Snapshot(code).undone():
        instance: Any = code(**arguments or {})
        return instance.eval() if hasattr(instance, "training") else instance
    return None


def _by_keyword(code: Callable[..., Any], variable: str, arguments: dict[str, float], x: Any) -> Any:
    return code(**arguments, **{variable: x})
