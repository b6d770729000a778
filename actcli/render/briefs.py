"""The columns that matter in each of the wide tables."""

from collections.abc import Sequence

from actcli.results.tables import Brief

_DIGITS = 4
_ROWS = 20  # of a table with a row for each unit or sample
_NAMES = ("trace", "function")
_BY_TRACE = ("n", "nonfinite", "max_abs_error", "mean", "std", "min", "max", "entropy", "perplexity")
_SHARES = ("zero_share", "saturated_share")
_BY_UNIT = ("unit", "dead", "nonfinite", "active_share", "mean", "std", "max", "saturated_share")
_BY_LAYER = ("dead", "units", "never_active", "nonfinite", "zero_share", "peak", "peak_unit", "kurtosis")
_TERMS = ("slope_term", "activity_term", "influence_term")

CATALOGUE = Brief(("function", "formula"))
SENSITIVITY = Brief(
    ("sample", "layer", "unit", "t1", *_TERMS, "silent_weights", "t1_finite", "near_zero_share"),
    digits=6,
    most_rows=2 * _ROWS,
)


def summary_brief(per: str | None, headline: Sequence[str] = ()) -> Brief:
    """For `summarise`. The `headline` counts the dead units."""
    brief = Brief((*_NAMES, *_BY_TRACE, *_SHARES), _DIGITS, headline, unless_zero=["nonfinite"])
    if per == "unit":
        return brief._replace(columns=(*_NAMES, *_BY_UNIT), most_rows=_ROWS, first="dead")
    if per == "layer":
        return brief._replace(columns=(*_NAMES, *_BY_LAYER, "entropy"))
    return brief
