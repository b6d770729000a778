"""Vector functions that are written out: softmax, log-softmax and gated units.

A sum or a maximum along the last axis, and a half of the input, go into the tree like any other step. At the
end, `recognised` turns the whole tree into one of the catalogue's vector functions, or refuses those steps.
"""

from functools import partial
from typing import Literal

from actcli.errors import Error
from actcli.formula.tree import Node, nodes
from actcli.frontends.formula import builder, catalogue, softmax
from actcli.frontends.formula.builder import argument_of
from actcli.frontends.python import terms
from actcli.frontends.python.dtypes import INT, REAL
from actcli.frontends.python.terms import Reshaped, Term

HALVES = ("first half", "second half")  # names of calls, which no code can spell
_GATED_UNITS = {"sigmoid": "glu", "silu": "swiglu", "gelu": "geglu", "relu": "reglu"}


def refusal(kind: str) -> Error:
    """Of a half, or of a sum, max or min, that is no part of a vector function."""
    if kind in HALVES:
        return Error(
            "an array is split, and the result is not one half times a gate of the other.",
            f"Give the gate's function alone, or one of {', '.join(_GATED_UNITS.values())}.",
        )
    if kind == "sum":
        return Error("sum works along an axis here.", "For a softmax, write softmax(x).")
    return Error(f"{kind} works along an axis here.", f"For the elementwise one, write {kind}(x, 0).")


def along_row(kind: Literal["sum", "max"], term: Term) -> Term:
    if not term.varies:
        raise refusal(kind)
    return terms.combine(partial(builder.along_row, kind, term.node), term, at_least=INT)


def log_sum_exp(logits: Term) -> Term:
    """In the steps that libraries take."""
    peak = along_row("max", logits)
    total = along_row("sum", terms.function("exp", terms.binary("-", logits, peak)))
    return terms.binary("+", peak, terms.function("log", total))


def is_elementwise(tree: Node) -> bool:
    return not _vector_steps(tree)


def needs_vector(result: Term, body: Node) -> bool:
    """Whether the code is its vector function only for one vector, and not for each row of a matrix."""
    row = catalogue.lookup(builder.called(body) or "")
    if not (row and row.vector and isinstance(result.layout, Reshaped)):
        return result.needs_vector
    if result.layout.splits_rows:
        raise Error("a vector function is taken of a reshaped input.", "Reshape the data instead.")
    return True


def _vector_steps(tree: Node) -> list[str]:
    steps = []
    for part in nodes(tree):
        if part.op in ("sum", "max") or builder.called(part) in HALVES:
            steps.append(builder.called(part) or part.op)
    return steps


def recognised(tree: Node) -> tuple[Node, Node | None]:
    """The tree as a call of a vector function if it is one, and a softmax's steps as they were written."""
    step, as_written = tree.args[0] if tree.op == "cast" else tree, None
    if logits := argument_of(argument_of(step, "log"), "softmax"):
        step = tree = _log_of_softmax(Term(logits)).node
    if call := softmax.as_call(step):
        tree, as_written = call, tree
    elif step.op == "mul":
        tree = _gated_unit(*step.args) or _gated_unit(*reversed(step.args)) or tree
    if left_over := _vector_steps(tree):
        raise refusal(left_over[-1])
    return tree, as_written


def _log_of_softmax(logits: Term) -> Term:
    """A library's softmax takes the maximum off, but its logarithm still underflows."""
    weights = terms.function("exp", terms.binary("-", logits, along_row("max", logits)))
    return terms.function("log", terms.binary("/", weights, along_row("sum", weights), at_least=REAL))


def _gated_unit(gate: Node, other: Node) -> Node | None:
    """Of gate(one half)*(the other half)."""
    name = builder.called(gate)
    if name not in _GATED_UNITS:
        return None
    for gate_first, (gated_half, other_half) in ((1, HALVES), (0, HALVES[::-1])):
        whole = argument_of(other, other_half)
        if whole and argument_of(argument_of(gate, name), gated_half) is whole:
            keywords = {"gate_first": builder.number(gate_first)}
            return builder.call(_GATED_UNITS[name], whole, keywords=keywords)
    return None
