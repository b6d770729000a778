"""What the formula language has a name for."""

from actcli.formula.primitives import PRIMITIVES
from actcli.frontends.formula import catalogue
from actcli.frontends.formula.builtins import BUILTINS, HELPERS, SYNONYMS

CONSTANTS = ("pi", "e", "inf")
FUNCTIONS = (*catalogue.NAMES, *PRIMITIVES, *BUILTINS, *HELPERS, *SYNONYMS)


def canonical(name: str) -> str | None:
    """The one name of the function that goes by this one, if any does."""
    plain = SYNONYMS.get(name.lower(), name.lower())
    if plain in PRIMITIVES or plain in BUILTINS or plain in HELPERS:
        return plain
    return row.name if (row := catalogue.lookup(name)) else None


def is_function_name(text: str) -> bool:
    """Whether the text is only a function's name, such as cos or F.relu."""
    *modules, name = text.split(".")
    if not (modules and canonical(name)):
        return canonical(name) is not None
    from actcli.frontends.frameworks import PREFIXES  # a large table, which a bare name does not need

    return modules[0] in PREFIXES
