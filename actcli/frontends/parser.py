"""Read a formula or Python code, and the formulas that are given as parameters' values."""

from collections.abc import Collection, Mapping
from contextlib import suppress

from actcli.errors import Error, excerpt
from actcli.formula.tree import Node
from actcli.frontends.formula import plain
from actcli.frontends.formula.binding import Binder
from actcli.frontends.formula.reading import Reading
from actcli.frontends.formula.syntax import Source


def read_source(source: Source, name: str | None = None, given: Collection[str] = ()) -> Reading:
    """`name` picks one of the definitions. `given` names the parameters that will have values."""
    if plain.is_plain(source):
        return plain.read(source)
    from actcli.frontends import python

    return python.read(source, name, given)


def parse(text: str, *, exact: bool, settings: Mapping[str, str] | None = None) -> Node:
    """A formula's tree as typed. Numbers mean their decimal value if `exact`, else the nearest float64.

    >>> from actcli.formula.text import to_text
    >>> from actcli.formula.tree import expand
    >>> to_text(expand(parse("a*relu(x)", exact=True, settings={"a": "1/4"})))
    '0.25*(x if x > 0 else 0)'
    """
    reading = read_source(Source(text), given=settings or ())
    return Binder(reading, read_settings(settings or {}, exact), exact=exact).whole()


def read_settings(settings: Mapping[str, str], exact: bool) -> dict[str, Node]:
    return {name: _setting(name, text, exact) for name, text in settings.items()}


def _setting(name: str, text: str, exact: bool) -> Node:
    with suppress(Error):
        reading = read_source(Source(text))
        value = Binder(reading, {}, exact=exact).bound(reading.body)
        if not value.varies:
            return value
    raise Error(f"the parameter {name} cannot be {excerpt(text)}.", "Give it a number, such as 0.5 or 1/3.")
