"""Give the functions of each data block that block's settings."""

from collections import Counter
from collections.abc import Mapping, Sequence

from actcli.data import DataBlock, Document
from actcli.errors import Error
from actcli.frontends.functions import AnyFunction, VectorFunction, bind

Settings = Mapping[str, Sequence[str]]


def functions_by_block(document: Document, sweep: Settings) -> list[AnyFunction]:
    """The functions that a document's blocks name.

    A block without functions sets parameters for all the others. A function that two blocks name with
    different settings has them added to its label, as in swish[beta=10].

    Args:
        sweep: the settings that were given as an option, which override every block's.
    """
    shared: dict[str, Sequence[str]] = {}
    for block in reversed(document.blocks):
        if not block.activations:
            shared |= block.settings
    found: dict[tuple[str, str], AnyFunction] = {}
    for block in document.blocks:
        own = block._replace(settings={**shared, **block.settings, **sweep})
        for function in _bound(own, document.settings):
            found.setdefault((function.label, _settings_text(function)), function)
    counts = Counter(label for label, _ in found)
    return [
        function._replace(label=f"{label}[{settings}]") if counts[label] > 1 and settings else function
        for (label, settings), function in found.items()
    ]


def _bound(block: DataBlock, of_all_blocks: Settings) -> list[AnyFunction]:
    try:
        return bind([block.activations], {}, block.settings)[0]
    except Error:  # a formula has a parameter that only another block sets
        return bind([block.activations], {}, {**of_all_blocks, **block.settings})[0]


def _settings_text(function: AnyFunction) -> str:
    if isinstance(function, VectorFunction):
        return "gate_first=1" if function.gate_first else f"temperature={function.temperature:g}"
    return ",".join(f"{name}={value}" for name, value in sorted(function.settings.items()))
