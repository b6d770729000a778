"""Run an activation on a copy of its input, for its outputs and the slopes that autograd gives."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks
from torch.utils._python_dispatch import _disable_current_modes

_PIECE = 1 << 18  # values
_APPLY = torch.autograd.Function.apply.__code__


@contextmanager
def same_random_state(device: torch.device) -> Iterator[None]:
    """Random numbers that are drawn inside will be drawn again afterwards."""
    if device.type != "cpu":
        with torch.random.fork_rng([device], device_type=device.type):
            yield
        return
    state = torch.get_rng_state()
    try:
        yield
    finally:
        torch.set_rng_state(state)


@contextmanager
def unobserved() -> Iterator[None]:
    """Hide our own work from checkpointing, which expects the same calls when it runs the model again."""
    with torch.inference_mode(False), saved_tensors_hooks(Tensor.detach, lambda saved: saved):
        if torch._C._len_torch_dispatch_stack():
            with _disable_current_modes():
                yield
        else:
            yield


def measure(
    function: Callable[[Tensor], Tensor], x: Tensor, in_pieces: bool = False
) -> tuple[Tensor, Tensor, Tensor | None]:
    """A copy of x, an elementwise function's outputs, and its slopes if autograd has any.

    Call it before the model does: then x is not yet overwritten, and a random function draws alike.

    Args:
        function: it must not write to its argument.
        x: the inputs.
        in_pieces: run a few samples at a time, which spares a formula fresh memory for every intermediate.
    """
    with unobserved(), torch.enable_grad(), same_random_state(x.device):
        inputs = torch.cat(x.detach().unbind()) if x.is_nested else x.detach().clone()
        if not (in_pieces and inputs.numel() >= 4 * _PIECE and x.is_cpu):
            return inputs, *_with_slopes(function, inputs)
        pieces = inputs.chunk(inputs.numel() // _PIECE)
        outputs, slopes = zip(*(_with_slopes(function, piece) for piece in pieces))
        return inputs, torch.cat(outputs), None if slopes[0] is None else torch.cat(slopes)


def _with_slopes(function: Callable[[Tensor], Tensor], x: Tensor) -> tuple[Tensor, Tensor | None]:
    x = x.detach().requires_grad_()
    y = function(x)
    try:
        return y.detach(), torch.autograd.grad(y, x, y.new_ones(()).expand_as(y))[0]
    except RuntimeError:  # it is detached, or has no backward
        return y.detach(), None


def enclosing_custom_function() -> str | None:
    """The name of the autograd.Function whose forward is running, in the innermost module's own code."""
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") != torch.nn.Module.__module__:
        if frame.f_code is _APPLY and "Checkpoint" not in (name := frame.f_locals["cls"].__name__):
            return name
        frame = frame.f_back
    return None
