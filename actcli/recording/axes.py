"""Follow the axis of a layer's units from that layer to the activation that it feeds."""

from typing import NamedTuple

from torch import Tensor, nn

from actcli.recording.calls import Call
from actcli.recording.tags import Tags

_UNITS_LAST = {"linear", "bilinear", "addmm", "embedding"}
_CHANNEL_NORMS = {"batch_norm", "group_norm", "instance_norm"}
_CONVOLUTIONS = {f"conv{kind}{n}d": n for kind in ("", "_transpose") for n in (1, 2, 3)}
_MATRIX_PRODUCTS = {"matmul", "mm", "bmm", "baddbmm", "einsum", "tensordot"}
LAYERS = {*_UNITS_LAST, *_CHANNEL_NORMS, *_CONVOLUTIONS, *_MATRIX_PRODUCTS, "layer_norm", "rms_norm"}
_VIEWS = {
    "chunk", "flatten", "get", "getitem", "moveaxis", "movedim", "narrow", "permute", "reshape", "select",
    "split", "squeeze", "swapaxes", "swapdims", "t", "transpose", "unbind", "unflatten", "unsqueeze", "view",
}  # fmt: skip

_LIKE_LAYERS = {  # an activation commonly comes after these too
    "add", "iadd", "cat", "RMSNorm", "dropout", "dropout1d", "dropout2d", "dropout3d",
    *(f"{kind}_pool{n}d" for kind in ("avg", "max") for n in (1, 2, 3)),
}  # fmt: skip


class Units(NamedTuple):
    axis: int  # counted back from -1, so that it survives broadcasting
    is_layer_output: bool  # only views and the like have been taken since


class Axes(Tags[Units]):
    """Which axis of a tensor holds units, for the tensors where that is known."""

    def follow(self, call: Call, result: Tensor) -> None:
        """Tag one result of a call."""
        if call.name in LAYERS and (axis := _layer_axis(call, result)):
            self.set(result, Units(axis, True))
        elif call.name not in _MATRIX_PRODUCTS:
            for source in call.tensors:
                if (units := self.get(source)) and (inherited := _inherited(units, source, call, result)):
                    self.set(result, inherited)
                    return


def _layer_axis(call: Call, result: Tensor) -> int | None:
    if call.name in _CONVOLUTIONS:
        return -1 - _CONVOLUTIONS[call.name]
    if call.name in _CHANNEL_NORMS:
        return 1 - result.ndim
    if call.name in _UNITS_LAST:
        return -1
    if call.name in _MATRIX_PRODUCTS:
        return _product_axis(call, result)
    return -1 if call.tensors[-1].ndim == 1 else None  # a norm, whose weight shows if it is of the last axis


def _product_axis(call: Call, result: Tensor) -> int | None:
    if call.name == "einsum":
        return _einsum_axis(call)
    if call.name not in ("matmul", "mm"):
        return None
    left, right = call.tensors[:2]
    if isinstance(left, nn.Parameter) and result.ndim > 1:
        return -2
    return -1 if right.ndim == 2 or isinstance(right, nn.Parameter) else None


def _einsum_axis(call: Call) -> int | None:
    """The last of the result's letters that only a parameter has."""
    terms, _, letters = str(call.args[0]).replace(" ", "").partition("->")
    pairs = list(zip(terms.split(","), call.tensors))
    of_data = "".join(term for term, tensor in pairs if not isinstance(tensor, nn.Parameter))
    letters = letters.rpartition("...")[2]
    axes = [axis for axis, letter in enumerate(letters, -len(letters)) if letter not in of_data]
    return axes[-1] if axes else None


def _inherited(units: Units, source: Tensor, call: Call, result: Tensor) -> Units | None:
    """A result has the units where its source does, if its shape agrees."""
    if source.is_nested or result.is_nested:
        return units
    axis, before, after = units.axis, source.shape, result.shape
    if len(before) < -axis:
        return None
    if call.name in _VIEWS and result.untyped_storage() is source.untyped_storage():
        return _in_view(units, source, call, result)
    if len(after) == len(before):
        is_kept = after[axis] == before[axis] or call.name in ("cat", "concat", "glu")
    else:
        is_kept = after[axis:] == before[axis:]
    return Units(axis, units.is_layer_output and call.name in _LIKE_LAYERS) if is_kept else None


def _in_view(units: Units, source: Tensor, call: Call, view: Tensor) -> Units | None:
    """On the longest axis that has their stride, and is no longer than theirs."""
    size, stride = source.shape[units.axis], source.stride(units.axis)
    axes = enumerate(zip(view.shape, view.stride()), -view.ndim)
    if alike := [(length, axis) for axis, (length, step) in axes if step == stride and length <= size]:
        return Units(max(alike)[1], units.is_layer_output)
    return units if call.name == "getitem" and view.ndim == source.ndim else None  # as in x[..., ::2]
