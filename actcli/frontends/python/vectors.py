"""Vector functions that are written out: softmax, log-softmax and gated units.

A sum or a maximum along the last axis, and a half of the input, go into the tree like any other step. At the
end, `recognised` turns the whole tree into one of the catalogue's vector functions, or refuses those steps.
"""

from collections import Counter
from functools import partial
from typing import Literal

from actcli.errors import Error
from actcli.formula.tree import Node, nodes
from actcli.frontends.formula import builder, catalogue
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


def has_reduction(tree: Node) -> bool:
    return any(part.op in ("sum", "max") for part in nodes(tree))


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
    if logits := _argument(_argument(step, "log"), "softmax"):
        step = tree = _log_of_softmax(Term(logits)).node
    if logits := _softmax_logits(step):
        tree, as_written = builder.call("softmax", logits), tree
    elif logits := _log_softmax_logits(step):
        tree, as_written = builder.call("log_softmax", logits), tree
    elif step.op == "mul":
        tree = _gated_unit(*step.args) or _gated_unit(*reversed(step.args)) or tree
    if left_over := _vector_steps(tree):
        raise refusal(left_over[-1])
    return tree, as_written


def _log_of_softmax(logits: Term) -> Term:
    """A library's softmax takes the maximum off, but its logarithm still underflows."""
    weights = terms.function("exp", terms.binary("-", logits, along_row("max", logits)))
    return terms.function("log", terms.binary("/", weights, along_row("sum", weights), at_least=REAL))


def _argument(tree: Node | None, name: str) -> Node | None:
    """u, if the tree is name(u)."""
    if tree and len(tree.args) == 1 and name in (tree.op, builder.called(tree)):
        return tree.args[0]
    return None


def _subtracted(tree: Node) -> Node | None:
    """v, if the tree is u - v."""
    return _argument(tree.args[1], "neg") if tree.op == "add" else None


def _unshifted(exponent: Node) -> Node:
    """u, if the exponent is u - max(u). Else the exponent."""
    logits = _argument(_subtracted(exponent), "max")
    return logits if logits and logits is exponent.args[0] else exponent


def _softmax_logits(tree: Node) -> Node | None:
    """Of exp(z)/sum(exp(z)), or of the exponential of a log-softmax."""
    if exponent := _argument(tree, "exp"):
        return _log_softmax_logits(exponent)
    if tree.op != "div":
        return None
    weights, total = tree.args
    exponent = _argument(weights, "exp")
    return _unshifted(exponent) if exponent and _argument(total, "sum") is weights else None


def _log_softmax_logits(tree: Node) -> Node | None:
    """Of the logarithm of a softmax, or of z - log(sum(exp(z))) with its terms in any order."""
    if quotient := _argument(tree, "log"):
        return _softmax_logits(quotient)
    addends = _addends(tree)
    for _, addend in addends:
        exponent = _argument(_argument(_argument(addend, "log"), "sum"), "exp")
        if exponent and Counter(addends) == Counter([*_addends(exponent), (-1, addend)]):
            return _unshifted(exponent)
    return None


def _addends(tree: Node, sign: int = 1) -> list[tuple[int, Node]]:
    """The terms of a sum, with their signs. What is elementwise is one term."""
    if tree.op == "neg":
        return _addends(tree.args[0], -sign)
    if tree.op == "add" and has_reduction(tree):
        return _addends(tree.args[0], sign) + _addends(tree.args[1], sign)
    return [(sign, tree)]


def _gated_unit(gate: Node, other: Node) -> Node | None:
    """Of gate(one half)*(the other half)."""
    name = builder.called(gate)
    if name not in _GATED_UNITS:
        return None
    for gate_first, (gated_half, other_half) in ((1, HALVES), (0, HALVES[::-1])):
        whole = _argument(other, other_half)
        if whole and _argument(_argument(gate, name), gated_half) is whole:
            keywords = {"gate_first": builder.number(gate_first)}
            return builder.call(_GATED_UNITS[name], whole, keywords=keywords)
    return None
