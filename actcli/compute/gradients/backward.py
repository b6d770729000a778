"""What autograd would compute for code that is read: the chain rule, from the output back to x.

`where` sends a gradient of 0 into the branch that it did not select. That branch is differentiated all the
same, and 0 times a slope that is NaN or infinite is NaN. So nothing here may be simplified.
"""

from collections.abc import Iterator
from functools import partial, reduce

from actcli.formula.derivative import derivative
from actcli.formula.tree import MINUS_ONE, ONE, ZERO, Node, X, const, node, nodes

_add, _mul, _div, _neg = (partial(node, op) for op in ("add", "mul", "div", "neg"))


def backward(typed: Node, masks: bool = True) -> Node:
    """The gradient by x, as a tree to round step by step.

    Args:
        typed: the code's steps.
        masks: where a function such as relu is flat, it passes back 0 whatever it is given, as in PyTorch.
            Otherwise it multiplies by 0.
    """
    received: dict[Node, list[Node]] = {typed: [ONE]}
    for step in reversed(nodes(typed)):
        if step is not X and step in received:
            for operand, gradient in _passed_back(step, reduce(_add, received[step]), masks):
                if operand.varies:
                    received.setdefault(operand, []).append(gradient)
    return reduce(_add, received.get(X, [ZERO]))


def _passed_back(step: Node, gradient: Node, masks: bool) -> Iterator[tuple[Node, Node]]:
    """Each operand with its share of the step's gradient."""
    if not step.varies:
        return
    u, v = step.args[0], step.args[-1]
    match step.op:
        case "add":
            yield from ((u, gradient), (v, gradient))
        case "neg":
            yield u, _neg(gradient)
        case "cast":
            yield u, gradient
        case "floor":
            yield u, ZERO
        case "tie":
            yield from ((operand, _div(gradient, const(2))) for operand in step.args)
        case "mul":
            yield from ((u, _mul(gradient, v)), (v, _mul(gradient, u)))
        case "fma":
            yield from ((u, _mul(gradient, step.args[1])), (step.args[1], _mul(gradient, u)), (v, gradient))
        case "div":
            yield from ((u, _div(gradient, v)), (v, _neg(_mul(gradient, _div(step, v)))))
        case "pow":
            yield u, _mul(gradient, _mul(v, node("pow", u, _add(v, MINUS_ONE))))
            yield v, _mul(gradient, _mul(step, node("call", u, value=node("log", X))))
        case "select":
            yield from _through_select(step, gradient, masks)
        case _:
            yield u, _through_function(step, gradient, masks)


def _through_select(step: Node, gradient: Node, masks: bool) -> Iterator[tuple[Node, Node]]:
    first, second, *branches = step.args
    for branch in dict.fromkeys(branches):
        kept = gradient if masks else ONE
        share = node("select", first, second, *(kept if other is branch else ZERO for other in branches))
        yield branch, share if masks else _mul(gradient, share)


def _through_function(step: Node, gradient: Node, masks: bool) -> Node:
    body = step.value if step.op == "call" else node(step.op, X)
    slope = node("call", step.args[0], value=derivative(body))
    product = _mul(gradient, slope)
    is_piecewise = any(part.op == "select" for part in nodes(body))
    return node("select", slope, ZERO, product, ZERO, product) if masks and is_piecewise else product
