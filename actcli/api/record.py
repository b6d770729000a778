"""What do the activations of this PyTorch model do while it runs?"""

import sys
from collections.abc import Iterator
from typing import Any, Literal, Self

from actcli.api.options import SATURATION, bounded, shared_options
from actcli.api.question import question
from actcli.api.results import Columns
from actcli.api.summarise import checked_axis, checked_per, summary_columns
from actcli.api.view import optional_view
from actcli.compute.summary import tables
from actcli.compute.summary.running import RunningLayer
from actcli.compute.summary.tally import Summary
from actcli.data import Document
from actcli.errors import Error
from actcli.results.summaries import Batch, Remark

_NAMES_SHOWN = 4
_NOTES = {
    Remark.GATED: "Gated, so the outputs and slopes are those of the product: {}.",
    Remark.AXIS_GUESSED: (
        "No layer showed the units' axis of {}, so it is the last of three axes, or axis 1 of more. "
        "Choose another with record(model, unit_axis=...)."
    ),
    Remark.CUSTOM_BACKWARD: (
        "Dead units and saturation are left empty for {}, which has a backward of its own. "
        "Apply it in a module of its own to have them counted."
    ),
    Remark.NO_SLOPES: "Dead units and saturation are left empty for {}: autograd gives no slopes.",
    Remark.NOT_ELEMENTWISE: "Not a function of each value on its own, and so without a row: {}.",
    Remark.NOT_PROBED: "Failed on trial inputs, and so not known as an activation: {}.",
    Remark.FUSED: "Fused or scripted, so the activations inside were not recorded: {}.",
    Remark.OTHER_THREAD: "Calls of {} on another thread were not recorded. Call record on that thread.",
    Remark.FAILED: "Some calls could not be recorded, in {}.",
}


class Recording:
    """The totals of a model's activations. `actcli.record` makes one.

    It records inside a `with` block. Enter it again to add more batches.

    Example:
        >>> import actcli, torch
        >>> model = torch.nn.Tanh()
        >>> recording = actcli.record(model)
        >>> for rows in (2, 3):
        ...     with recording:
        ...         _ = model(torch.ones(rows, 4))
        >>> recording.summarise().n.tolist()
        [20]
    """

    def __init__(self, model: Any, saturation: float, unit_axis: int | None) -> None:
        from actcli.recording.watcher import Watcher

        self._saturation = saturation
        self._layers: dict[tuple[str, str, int], RunningLayer] = {}  # by name, function and units
        self._watcher = Watcher(model, saturation, unit_axis, self._add)
        self._is_on = False

    def __enter__(self) -> Self:
        if self._is_on:
            raise Error("this recording is already on.", "Enter it once at a time.")
        self._watcher.start()
        self._is_on = True
        return self

    def __exit__(self, *_: object) -> None:
        self._is_on = False
        self._watcher.stop()

    def __repr__(self) -> str:
        return f"<recording of {len(self._layers):,} activations: see .summarise()>"

    @question
    def summarise(
        self,
        *,
        per: Literal["unit", "layer"] | None = None,
        figure: bool = False,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
        size: tuple[float, float] | None = None,
        dpi: int | None = None,
    ) -> Columns:
        """The table of `actcli.summarise` for the batches so far, in the order that the model runs.

        Args:
            per: "layer" adds counts of dead units and the outliers. "unit" gives a row for each unit.
            figure: draw the layers. It needs per="layer".
            title: of the figure.
            xlabel: of its x axis.
            ylabel: of its y axis.
            size: its width and height in inches.
            dpi: its resolution.

        Example:
            >>> import actcli, torch
            >>> model = torch.nn.ReLU()
            >>> with actcli.record(model) as recording:
            ...     _ = model(torch.tensor([[1.0, -2.0], [3.0, -1.0]]))
            >>> recording.summarise(per="unit").dead.tolist()
            [False, True]
        """
        per = checked_per(per, figure)
        self._watcher.end_pass()
        notes = list(self._notes())
        if not self._layers:
            mend = "Call the model inside `with actcli.record(model):`, and check that it has activations."
            raise Error("no activation was recorded.", " ".join([*notes, mend]))
        view = optional_view(figure, shared_options(locals()), Document(), notes)
        report = tables.report(list(self._summaries(per)), per)
        return summary_columns(report, per, self._saturation, view, notes)

    def _add(self, batch: Batch) -> None:
        key = batch.name, batch.function, batch.inputs.shape[1]
        self._layers.setdefault(key, RunningLayer()).add(batch)

    def _summaries(self, per: Literal["unit", "layer"] | None) -> Iterator[Summary]:
        named = set()
        for key in sorted(self._layers, key=lambda key: self._watcher.order[key[0]]):
            name, function, units = key
            if name in named:  # its calls differed from one batch to the next
                name = f"{name} ({function}, {units} units)"
            named.add(name)
            yield self._layers[key].summary(name, per)

    def _notes(self) -> Iterator[str]:
        for remark, about in self._watcher.remarks.items():
            if not (names := list(about)):
                continue
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            yield _NOTES[remark].format(", ".join(names[:_NAMES_SHOWN]) + more)


def record(model: Any, *, saturation: float = SATURATION, unit_axis: int | None = None) -> Recording:
    """Record every activation of a PyTorch model, over all the batches that run in a `with` block.

    It finds activation modules, your own included, and calls such as `F.relu` in a forward. Slopes are
    autograd's. Only totals are kept, and the model's outputs and gradients are unchanged.

    Args:
        model: a `torch.nn.Module`.
        saturation: an input is saturated where |slope| is below this. A unit is dead if all its inputs are.
        unit_axis: the axis of the units, for an activation that no layer feeds.

    Example:
        >>> import actcli, torch
        >>> model = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.ReLU())
        >>> with actcli.record(model) as recording:
        ...     for batch in torch.randn(3, 10, 4):
        ...         _ = model(batch)
        >>> layers = recording.summarise(per="layer")
        >>> layers.units.tolist(), layers.samples.tolist()
        ([8], [30])
    """
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(model, torch.nn.Module):
        raise Error(
            f"record takes a torch.nn.Module, and this is of type {type(model).__name__}.",
            "For arrays that you have saved, use actcli.summarise.",
        )
    return Recording(model, bounded("saturation", saturation, 0), checked_axis(unit_axis))
