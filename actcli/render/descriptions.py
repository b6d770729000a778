"""The results of `describe`, as a report."""

import math
from collections.abc import Sequence

from actcli.render.checks import verdict_line
from actcli.render.text import printable, short
from actcli.results.descriptions import Analysis, Description, Signal

_MOST_KINKS = 12


def description_report(found: Description, depth: int) -> str:
    rows = {
        "formula": found.formula,
        "parameters": found.parameters,
        "derivative": found.analysis.derivative if found.analysis else "",
        "aliases": ", ".join(found.aliases),
        "frameworks": found.note,
    }
    rows |= (
        _analysis_rows(found.analysis) if found.analysis else {"kind": "a function of the whole last axis"}
    )
    lines = [found.function, *(f"  {name:<17}{text}" for name, text in rows.items() if text)]
    lines += ["  " + line for line in _forecast(found.analysis.signal, depth)] if found.analysis else []
    return "".join(printable(line) + "\n" for line in lines)


def _analysis_rows(analysis: Analysis) -> dict[str, str]:
    check, shape = analysis.check, analysis.shape

    def figure(name: str) -> str:
        value = getattr(shape, name)
        if math.isnan(value) or name not in analysis.unproved:
            return _shown(value)
        if math.isinf(value):
            return f"{short(value)} (not proved)"
        return f"{'at most' if name.startswith('min') else 'at least'} {short(value)} (not proved)"

    rows = {
        "verdict": ". ".join(filter(None, [verdict_line(check), check.reason])),
        "limits": f"{figure('limit_left')} at -inf, {figure('limit_right')} at inf",
    }
    if check.verdict == "undefined":
        return rows
    rows |= {
        "range": f"{figure('min')} to {figure('max')}",
        "slope": f"{figure('min_slope')} to {figure('max_slope')}",
        "lipschitz": figure("lipschitz"),
        "kinks": _kinks(shape.kinks, is_proved="kinks" not in analysis.unproved),
    }
    return rows | _signal_rows(analysis)


def _signal_rows(analysis: Analysis) -> dict[str, str]:
    rows = {}
    for name, value in analysis.signal._asdict().items():
        rows[name.replace("_", " ")] = _shown(value, " (by quadrature, not proved)")
        if name == "gain" and (theirs := analysis.pytorch_gain):
            call = f"calculate_gain('{theirs.name}')"
            rows["PyTorch gain"] = (
                f"{short(theirs.value, 6)}: {call} differs, and does not keep the variance at 1"
            )
    return rows


def _kinks(kinks: Sequence[float], is_proved: bool) -> str:
    """Those nearest to 0."""
    listed = [short(x) for x in sorted(sorted(kinks, key=abs)[:_MOST_KINKS])]
    if len(kinks) > _MOST_KINKS:
        listed.append("...")
    text = ", ".join(listed) or "none"
    return text if is_proved else f"{text} (not proved to be all)"


def _shown(value: float, qualifier: str = "") -> str:
    return "none established" if math.isnan(value) else short(value) + qualifier


def _forecast(signal: Signal, depth: int) -> list[str]:
    if math.isnan(signal.variance_slope):
        return []
    if not signal.is_stable:
        return [
            "The variance is unstable: at this gain, each layer multiplies a small departure from 1",
            f"by {short(signal.variance_slope, 4)}. So there is no forecast for a deep network's gradients.",
        ]
    if not math.isfinite(signal.gradient_factor):
        return []
    from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

    context = Context(prec=20, Emax=MAX_EMAX, Emin=MIN_EMIN)
    squared = context.power(Decimal(signal.gradient_factor), depth)
    return [
        f"After {depth} layers, a gradient's mean square is multiplied by {short(squared, 3)}, "
        f"and its size by {short(context.sqrt(squared), 3)}.",
        "This assumes wide layers of equal width, no biases, and independent weights of variance",
        "gain**2/fan_in, so that every net input is N(0, 1).",
    ]
