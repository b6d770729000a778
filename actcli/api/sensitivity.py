"""How flat is the minimum that a network sits in?"""

import os
from collections.abc import Mapping, Sequence

from actcli.api.options import NEAR_ZERO, AnyOptions, Number, bounded, ignored, shared_options
from actcli.api.question import question
from actcli.api.request import read_document, read_sweep
from actcli.api.results import Columns
from actcli.api.subjects import Subject, Subjects
from actcli.api.view import optional_view
from actcli.compute.sensitivity.figure import sensitivity_figure
from actcli.compute.sensitivity.network import Network
from actcli.compute.sensitivity.samples import choose_samples
from actcli.compute.sensitivity.terms import terms_of
from actcli.data import Document
from actcli.errors import Error
from actcli.frontends.functions import bind
from actcli.render.briefs import SENSITIVITY
from actcli.results.tables import Table


@question
def sensitivity(
    network: str | os.PathLike[str],
    samples: Subject = None,
    *,
    per_unit: bool = False,
    biases: bool = False,
    near_zero: float = NEAR_ZERO,
    set: Mapping[str, Number | Sequence[Number]] | None = None,
    trace: str | Sequence[str] = (),
    x_column: str | int | None = None,
    header: bool | None = None,
    bits: str | None = None,
    figure: bool = False,
    title: str | None = None,
    xlabel: str | None = None,
    ylabel: str | None = None,
    size: tuple[float, float] | None = None,
    dpi: int | None = None,
    ylim: tuple[float, float] | None = None,
    logx: bool = False,
    logy: bool = False,
) -> Columns:
    """The flat-minimum term T1 of a dense network, and its three parts: a row for each sample or unit.

    >>> import actcli, pathlib
    >>> _ = pathlib.Path("net.yaml").write_text("network: [{weight: [[1]], activation: x}]")
    >>> actcli.sensitivity("net.yaml", [[1.0], [2.0]]).t1  # the logarithm of x**2
    array([0.        , 1.38629436])

    Args:
        network: the path of a network file.
        samples: a file or an array of samples by inputs. By default, the network file's own data.
        per_unit: give the means over the samples for each unit.
        biases: count the biases among the weights.
        near_zero: for `per_unit`, an activation smaller than this counts as near zero.
        set: a value for each parameter of the activations.
        trace: with `x_column`, `header` and `bits`, how to read the samples, as in `evaluate`.
        figure: draw the parts. `title` and the keywords after it shape the figure, as in `plot`.
    """
    given, near_zero = shared_options(locals()), bounded("near_zero", near_zero, 0)
    document, data = _read(network, samples, given)
    notes = [*document.notes, *data.notes]
    view = optional_view(figure, given, document, notes)
    bound = bind(
        [[layer.activation] for layer in document.layers], read_sweep(given), document.settings, may_run=False
    )
    if any(len(functions) > 1 for functions in bound):
        raise Error("a network takes one value for each parameter.", "Ask once for each.")
    model = Network(document.layers, [function for (function,) in bound])
    traces = choose_samples(data.traces, document.layers[0].weight, notes)
    terms = terms_of(model, traces, biases, near_zero if per_unit or view else None)
    table, drawing = terms.per_sample, view and sensitivity_figure(terms, view)
    if per_unit:
        table = Table(list(terms.per_unit), [list(terms.per_unit.values()).copy], sum(model.widths))
    else:
        notes += ignored({"near_zero": near_zero != NEAR_ZERO}, ["near_zero"], "the rows are not units")
    return Columns(table, brief=SENSITIVITY).told(notes, [*document.paths, *data.paths], drawing)


def _read(network: Subject, samples: Subject, options: AnyOptions) -> tuple[Document, Document]:
    """What holds the layers, and what holds the samples."""
    if not isinstance(network, str | os.PathLike):
        raise Error(
            f"the network cannot be a {type(network).__name__}.",
            "Give the path of a network file. Its 'weights:' may name a saved state_dict.",
        )
    document = read_document(_as_data(network), options if samples is None else {})
    data = document if samples is None else read_document(_as_data(samples), options)
    if not document.layers:
        raise Error(f"{network}: it has no network.", "Add 'network:', and under it '- weight: [[1, 2]]'.")
    if not data.traces:
        raise Error(f"{network}: there are no samples.", "Add a 'data:' block, or give a file of them.")
    return document, data


def _as_data(source: Subject) -> Subjects:
    if isinstance(source, str | os.PathLike):
        return Subjects(paths=[os.fspath(source)])
    return Subjects(data=[source])
