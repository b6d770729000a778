"""Split a PyTorch layer that has a parameter for each channel into one function of x for each."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np

from actcli.frontends.live.calls import Caller, tensor_caller, type_name
from actcli.frontends.live.state import Snapshot

_NARROW = {"bfloat16", "float16"}
_TRIAL_INPUTS = np.linspace(-4.3, 4.7, 16)


def channels(code: Any) -> list[tuple[str, Any]]:
    """Callables that take a vector of any length, each with what it adds to the label.

    Channels with the same parameters share one callable. Any other code is given back as it is.
    """
    state = Snapshot(code)
    caller = tensor_caller(code, state) if callable(code) and state.uses_torch else None
    # A layer is run with its state converted. If that widens it, its wrapper has the formula of what runs.
    is_narrow = code in state.modules and _NARROW & set(map(type_name, state.arrays))
    if not (caller and (caller.layout.shape or is_narrow) and _is_elementwise(caller)):
        return [("", code)]
    parts = _split(caller)
    if len(parts) == 1:
        return [("", parts[0])]
    return [(f"[channel={channel}]", part) for channel, part in enumerate(parts)]


def _is_elementwise(caller: Caller) -> bool:
    """Whether the first and last outputs stay as they are when all the other inputs change."""
    shape = (3, *caller.layout.shape)
    x = np.linspace(-2, 2, math.prod(shape))
    others = np.concatenate([x[:1], np.cos(7 * x[1:-1]), x[-1:]])
    with suppress(Exception):
        first, second = (caller(inputs.reshape(shape)).values.flat[[0, -1]] for inputs in (x, others))
        return np.array_equal(first, second, equal_nan=True)
    return False


def _split(caller: Caller) -> list[Callable[..., Any]]:
    """Cutting the parameters down to one channel saves computing all the others, if it gives the same."""
    from actcli.running.tensors import Channel

    layout = caller.layout
    whole = [Channel(caller.code, layout, channel) for channel in range(layout.channels)]
    parts: list[Callable[..., Any]] = list(whole)
    with suppress(Exception), caller.state.undone():
        expected = layout.by_channel(caller.without_undoing(layout.spread(_TRIAL_INPUTS)).values)
        distinct: dict[str, Channel] = {}
        cut = [distinct.setdefault(part.key(), part) for part in map(Channel.cut_down, whole)]
        outputs = {
            part: caller._replace(code=part).without_undoing(_TRIAL_INPUTS).values for part in set(cut)
        }
        if np.allclose([outputs[part] for part in cut], expected, rtol=1e-6, atol=1e-7, equal_nan=True):
            parts = list(cut)
    return parts
