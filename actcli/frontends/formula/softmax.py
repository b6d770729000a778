"""Recognise a softmax or a log-softmax in a tree that has sums and maxima along a row."""

from collections import Counter

from actcli.formula.tree import Node, nodes
from actcli.frontends.formula import builder
from actcli.frontends.formula.builder import argument_of


def as_call(tree: Node) -> Node | None:
    """The call of the catalogue's function that the tree spells out, if it spells one out."""
    if logits := _softmax_logits(tree):
        return builder.call("softmax", logits)
    if logits := _log_softmax_logits(tree):
        return builder.call("log_softmax", logits)
    return None


def has_reduction(tree: Node) -> bool:
    return any(part.op in ("sum", "max") for part in nodes(tree))


def _subtracted(tree: Node) -> Node | None:
    """v, if the tree is u - v."""
    return argument_of(tree.args[1], "neg") if tree.op == "add" else None


def _unshifted(exponent: Node) -> Node:
    """u, if the exponent is u - max(u). Else the exponent."""
    logits = argument_of(_subtracted(exponent), "max")
    return logits if logits and logits is exponent.args[0] else exponent


def _softmax_logits(tree: Node) -> Node | None:
    """Of exp(z)/sum(exp(z)), or of the exponential of a log-softmax."""
    if exponent := argument_of(tree, "exp"):
        return _log_softmax_logits(exponent)
    if tree.op != "div":
        return None
    weights, total = tree.args
    exponent = argument_of(weights, "exp")
    return _unshifted(exponent) if exponent and argument_of(total, "sum") is weights else None


def _log_softmax_logits(tree: Node) -> Node | None:
    """Of the logarithm of a softmax, or of z - log(sum(exp(z))) with its terms in any order."""
    if quotient := argument_of(tree, "log"):
        return _softmax_logits(quotient)
    addends = _addends(tree)
    for _, addend in addends:
        exponent = argument_of(argument_of(argument_of(addend, "log"), "sum"), "exp")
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
