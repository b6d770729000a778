"""How flat is the minimum that a network sits in?"""

import os
from typing import Unpack

from actcli.api.options import NEAR_ZERO, FileAndViewOptions, bounded, ignored, known
from actcli.api.question import question
from actcli.api.request import read_document, read_sweep
from actcli.api.results import Columns
from actcli.api.subjects import Subject, Subjects
from actcli.api.view import optional_view
from actcli.compute.sensitivity.figure import sensitivity_figure
from actcli.compute.sensitivity.network import Network
from actcli.compute.sensitivity.samples import choose_samples
from actcli.compute.sensitivity.terms import terms_of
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
    figure: bool = False,
    **options: Unpack[FileAndViewOptions],
) -> Columns:
    """The flat-minimum term T1 of a dense network, and its three parts: a row for each sample or unit."""
    given, near_zero = known(options, FileAndViewOptions), bounded("near_zero", near_zero, 0)
    if not isinstance(network, str | os.PathLike):
        raise Error(
            f"the network cannot be a {type(network).__name__}.",
            "Give the path of a network file. Its 'weights:' may name a saved state_dict.",
        )
    document = read_document(_as_data(network), given if samples is None else {})
    data = document if samples is None else read_document(_as_data(samples), given)
    if not document.layers:
        raise Error(f"{network}: it has no network.", "Add 'network:', and under it '- weight: [[1, 2]]'.")
    if not data.traces:
        raise Error(f"{network}: there are no samples.", "Add a 'data:' block, or give a file of them.")
    notes = [*document.notes, *data.notes]
    view = optional_view(figure, given, document, notes)
    bound = bind([[layer.activation] for layer in document.layers], read_sweep(given), document.settings)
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


def _as_data(source: Subject) -> Subjects:
    if isinstance(source, str | os.PathLike):
        return Subjects(paths=[os.fspath(source)])
    return Subjects(data=[source])
