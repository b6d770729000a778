"""From the keywords that shape a figure to a View."""

import numpy as np

from actcli.api.options import AnyOptions, ViewOptions, bounded, ignored, is_given, pair, whole
from actcli.data import Document
from actcli.errors import Error
from actcli.figure import View
from actcli.wording import option


def optional_view(wanted: bool, options: AnyOptions, document: Document, notes: list[str]) -> View | None:
    """For a question whose figure is drawn only on request."""
    if wanted:
        return read_view(options, document)
    notes += ignored(options, ViewOptions.__annotations__, "no figure was asked for")
    return None


def read_view(options: AnyOptions, document: Document) -> View:
    def numbers(name: str, least: float = -np.inf, most: float = np.inf) -> tuple[float, float] | None:
        if options.get(name) is None:
            return None
        first, second = (bounded(name, end, least, most) for end in pair(name, options.get(name)))
        return first, second

    def text(name: str) -> str | None:
        return None if options.get(name) is None else str(options.get(name))

    ends, title, dpi = numbers("ylim"), options.get("title"), options.get("dpi")
    log_x, log_y = bool(options.get("logx")), bool(options.get("logy"))
    if ends and not (0 if log_y else -np.inf) < ends[0] < ends[1]:
        raise Error(
            f"{option('ylim')} cannot be {ends[0]:g} to {ends[1]:g}.",
            "Give the lower end first, and on a logarithmic axis make it positive.",
        )
    return View(
        document.layout.title if title is None else str(title),
        numbers("size", 1, 200),
        View().dpi if dpi is None else whole("dpi", dpi, 20, 2400),
        ends,
        log_x,
        log_y,
        tuple(name for name in ViewOptions.__annotations__ if is_given(options.get(name))),
        x_label=text("xlabel"),
        y_label=text("ylabel"),
    )
