"""Where C and array code lose a NaN. A formula keeps it: a step on an undefined value is undefined."""

from collections.abc import Sequence

from actcli.errors import Error
from actcli.formula.tree import Node, expand, node, nodes
from actcli.frontends.formula import builder
from actcli.frontends.formula.binding import Binder
from actcli.frontends.formula.reading import Reading

# The least and the greatest argument for which each function gives no NaN.
_DOMAINS = {
    **dict.fromkeys(("log", "log2", "log10", "log1mexp", "sqrt", "rsqrt"), (0, None)),
    **dict.fromkeys(("asin", "acos", "atanh"), (-1, 1)),
    "log1p": (-1, None),
    "acosh": (1, None),
    "logit": (0, 1),
}


def may_be_nan(tree: Node) -> bool:
    """Whether, in exact arithmetic, some step may give NaN for a finite x."""
    return any(_may_give_nan(step) or _may_be_zero_over_zero(step) for step in nodes(tree))


def unless_nan(result: Node, operands: Sequence[Node], instead: Node) -> Node:
    """`result`, but `instead` where an operand takes a function outside its domain.

    So log(x) > 0 is false at -1, and fmaxf(sqrtf(x), 0) is 0 there.
    """
    for step in filter(_may_give_nan, _always_computed(operands)):
        if step.op == "pow" and builder.literal(step.args[1]) is None:
            continue  # the exponent may turn out to be whole
        low, high = _DOMAINS.get(builder.called(step) or "", (0, None))
        # A select's value is the branch that it takes if a narrow format has made its argument NaN.
        result = node("select", step.args[0], builder.number(low), instead, result, result, value=1)
        if high is not None:
            result = node("select", step.args[0], builder.number(high), result, result, instead, value=1)
    return result


def _always_computed(operands: Sequence[Node]) -> list[Node]:
    """Their steps but for those under a choice, each before the steps below it."""
    order, reached = nodes(*operands)[::-1], set(operands)
    for step in order:
        if step in reached and step.op != "select" and builder.called(step) != "where":
            reached.update(step.args)
    return [step for step in order if step in reached]


def _may_give_nan(step: Node) -> bool:
    if step.op == "pow":
        exponent = builder.literal(step.args[1])
        is_partial = exponent is None or exponent.denominator != 1
    else:
        is_partial = builder.called(step) in _DOMAINS
    return is_partial and step.args[0].varies and not _is_defined_everywhere(step)


def _may_be_zero_over_zero(step: Node) -> bool:
    return step.op == "div" and all(arg.varies for arg in step.args) and not _is_defined_everywhere(step)


def _is_defined_everywhere(tree: Node) -> bool:
    """True is a proof. What has parameters is not tried."""
    from actcli.formula.rigorous.balls import working_precision
    from actcli.formula.rigorous.intervals import WHOLE_LINE, surely_defined

    if any(part.op in ("parameter", "sum", "max") for part in nodes(tree)):
        return False
    try:
        bound = expand(Binder(Reading(tree), {}, exact=True).whole())
    except Error:  # such as a call of a vector function
        return False
    with working_precision(64):
        return surely_defined(bound, WHOLE_LINE)
