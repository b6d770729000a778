"""Answers about a layer that has a record for each channel: work once for equal channels, and sum up."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from actcli.api.results import Results
from actcli.frontends.functions import Function
from actcli.render.text import printable
from actcli.wording import Text, in_prose

T = TypeVar("T")
_MOST_SHOWN = 8  # channels of one layer that all get a report
_GOOD_VERDICTS = ("increasing", "non-decreasing", "constant", "non-increasing", "decreasing", "correct")


def once_per_formula(work: Callable[[Any], T], label_field: str) -> Callable[[Any], T]:
    """`work`, with one result shared by the functions that differ only in their label.

    Args:
        work: gives a named tuple for a subject.
        label_field: the field of that tuple that holds the label.
    """
    done: dict[object, Any] = {}

    def shared(subject: Any) -> T:
        if not isinstance(subject, Function) or not _layer_of(subject.label):
            return work(subject)
        key = subject.reading.body, subject.typed
        if key not in done:
            done[key] = work(subject)
        return done[key]._replace(**{label_field: subject.label})  # type: ignore[no-any-return]

    return shared


def summed_up(results: Results[Any]) -> Results[Any]:
    """The same records. The report leads with a line for each layer, and shows few of many channels."""
    layers = _by_layer(results)
    if not layers or not results.report:
        return results
    lines, hidden = [], set[int]()
    for layer, records in layers.items():
        summary, examples = _summary(records)
        lines.append(f"{layer}: {summary}.")
        if len(records) > _MOST_SHOWN:
            lines.append(f"  The report shows {len(examples)}. For the rest, index the result or save it.")
            hidden |= set(map(id, records)) - set(map(id, examples))
    reports = [Text(record.report).marked for record in results if id(record) not in hidden]
    hidden_notes = {note for record in results if id(record) in hidden for note in record.notes}
    return replace(
        results,
        report=Text("".join([*(printable(line) + "\n" for line in lines), *reports])),
        notes=tuple(note for note in results.notes if note not in hidden_notes),
    )


def _by_layer(results: Results[Any]) -> dict[str, list[Any]]:
    """The records that are of a channel."""
    layers: dict[str, list[Any]] = {}
    for record in results:
        if layer := _layer_of(getattr(record, "function", "")):
            layers.setdefault(layer, []).append(record)
    return layers


def _layer_of(label: str) -> str | None:
    """Its label without the channel, if it has one."""
    layer, count = re.subn(r"\[channel=\d+\]", "", label)
    return layer if count else None


def _summary(records: Sequence[Any]) -> tuple[str, list[Any]]:
    """And the records that stand for the rest: the first with each verdict, or the worst."""
    total = f"{len(records):,} channels"
    if hasattr(records[0], "against"):
        worst = max(records, key=lambda record: record.max_abs_error)
        return f"of {total}, {worst.function} has the largest error, {worst.max_abs_error:.6g}", [worst]
    if not hasattr(records[0], "verdict"):
        return total, [records[0]]
    groups: dict[str, list[Any]] = {}
    for record in sorted(records, key=lambda record: record.verdict in _GOOD_VERDICTS):
        groups.setdefault(record.verdict, []).append(record)
    counts = [f"{len(group):,} of {total} are {verdict}" for verdict, group in groups.items()]
    return in_prose(counts), [group[0] for group in groups.values()]
