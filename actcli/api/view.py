"""From the keywords that shape a figure to a View."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from actcli.api.options import AnyOptions, ViewOptions, bounded, ignored, is_given, pair, whole
from actcli.data import Document
from actcli.errors import Error
from actcli.wording import option

if TYPE_CHECKING:
    from actcli.figure import Range, View


def optional_view(wanted: bool, options: AnyOptions, document: Document, notes: list[str]) -> View | None:
    """For a question whose figure is drawn only on request."""
    if wanted:
        return read_view(options, document)
    notes += ignored(options, ViewOptions.__annotations__, "no figure was asked for")
    return None


def read_view(options: AnyOptions, document: Document) -> View:
    """Bad values are refused now, before the work that the figure shows is done."""
    from actcli.figure import View

    ends, title, dpi = _pair(options, "ylim"), _text(options, "title"), options.get("dpi")
    log_y = bool(options.get("logy"))
    if ends and not (0 if log_y else -np.inf) < ends[0] < ends[1]:
        raise Error(
            f"{option('ylim')} cannot be {ends[0]:g} to {ends[1]:g}.",
            "Give the lower end first, and on a logarithmic axis make it positive.",
        )
    return View(
        title=document.layout.title if title is None else title,
        size=_pair(options, "size", 1, 200),
        dpi=View().dpi if dpi is None else whole("dpi", dpi, 20, 2400),
        y_limits=ends,
        log_x=bool(options.get("logx")),
        log_y=log_y,
        given=tuple(name for name in ViewOptions.__annotations__ if is_given(options.get(name))),
        x_label=_text(options, "xlabel"),
        y_label=_text(options, "ylabel"),
    )


def _pair(options: AnyOptions, name: str, least: float = -np.inf, most: float = np.inf) -> Range | None:
    if options.get(name) is None:
        return None
    first, second = pair(name, options.get(name))
    return bounded(name, first, least, most), bounded(name, second, least, most)


def _text(options: AnyOptions, name: str) -> str | None:
    if options.get(name) is None:
        return None
    from actcli.render.maths import marked

    text = str(options.get(name))
    marked(text)  # which refuses bad math
    return text
