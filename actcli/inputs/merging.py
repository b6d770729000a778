"""Join the documents of several blocks or files."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from actcli.data import DataBlock, Document, Layout
from actcli.errors import excerpt


def merged(documents: Sequence[Document]) -> Document:
    """Traces and activations add up. Of any other key, the first that is given counts."""

    def gathered(field: str) -> list[Any]:
        return [getattr(document, field) for document in documents]

    def joined(field: str) -> list[Any]:
        return list(chain.from_iterable(gathered(field)))

    notes, blocks = joined("notes"), joined("blocks")
    networks = list(filter(None, gathered("layers")))
    if len(networks) > 1:
        notes.append(_repeated("network"))
    return Document(
        traces=joined("traces"),
        activations=joined("activations"),
        settings=_first_settings(blocks, notes),
        span=_first("range", gathered("span"), notes),
        points=_first("points", gathered("points"), notes),
        derivative=_first("derivative", gathered("derivative"), notes) or 0,
        layout=next(filter(any, gathered("layout")), Layout()),
        layers=networks[0] if networks else (),
        paths=joined("paths"),
        notes=notes,
        blocks=blocks,
    )


def _repeated(key: str) -> str:
    return f"{excerpt(key)} is given more than once, and only the first counts."


def _first(key: str, values: Iterable[Any], notes: list[str]) -> Any:
    """The first value that is given, with a note if a later one differs."""
    given = list(filter(None, values))
    if any(value != given[0] for value in given):
        notes.append(_repeated(key))
    return given[0] if given else None


def _first_settings(blocks: Sequence[DataBlock], notes: list[str]) -> dict[str, Sequence[str]]:
    """Each parameter's first value. A later one is not lost if its block has functions to take it."""
    settings: dict[str, Sequence[str]] = {}
    shared: dict[str, Sequence[str]] = {}
    for block in blocks:
        for name, values in block.settings.items():
            settings.setdefault(name, values)
            is_lost = not block.activations and shared.setdefault(name, values) != values
            if is_lost and not any(note.endswith(_repeated(name)) for note in notes):
                notes.append(_repeated(name))
    return settings
