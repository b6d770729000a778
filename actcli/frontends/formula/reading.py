"""What every front end gives for a function: a tree from the builder, and what goes with it."""

from collections.abc import Mapping
from typing import NamedTuple

from actcli.errors import Error
from actcli.formula.tree import Node
from actcli.frontends.origin import Origin


class Reading(NamedTuple):
    """A function whose parameters have no values yet. A vector function is a call at the root of `body`."""

    body: Node
    variable: str = "x"  # what the source calls its input, which is X in the trees
    parameters: Mapping[str, Node | None] = {}  # their defaults, which may use other parameters
    name: str | None = None  # the label, if the source has one
    notes: tuple[str, ...] = ()  # what the user should be told about how it was read
    needs: tuple[tuple[Node, Error], ...] = ()  # conditions on the parameters, each with its refusal
    axes: frozenset[int] = frozenset()  # that a vector function names, counted from the first
    origin: Origin = Origin()
    as_written: Node | None = None  # the steps of a softmax that was spelt out, with `along_row` in them
    sources: tuple[str, ...] = ()  # the files that were read
