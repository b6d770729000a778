"""Which steps IEEE 754 settles, and which are rounded as a library sees fit."""

from collections.abc import Collection
from fractions import Fraction

from actcli.formula.tree import Node, nodes
from actcli.frontends import frameworks
from actcli.frontends.formula import builder
from actcli.frontends.python.terms import PROMOTION, Term

_ARITHMETIC = ("add", "mul", "div")
# These only pick one of their operands, or give a whole number.
_EXACT_CALLS = """abs sign min max clip where heaviside floor ceil round trunc identity
relu relu6 hardtanh"""
_FEWEST_DIGITS = 8  # bfloat16's, in bits


def as_library_call(name: str, result: Term, operands: list[Node]) -> Term:
    """The result of a library's function: rounded once, and credited to the library unless it is exact."""
    steps = _rounding_steps(result.node, operands)
    is_one_step = steps == [result.node] and builder.called(result.node) != "logaddexp"
    if steps and not is_one_step:
        result = result._replace(node=builder.one_step(result.node, *operands, format=result.format))
    is_basic = is_one_step and (result.node.op in _ARITHMETIC or builder.called(result.node) == "square")
    is_exact = (not steps or is_basic) and frameworks.root(name) != "math"  # which works in float64
    return result if is_exact else result.computed_by(frameworks.short_name(name))


def is_exact_call(call: Node) -> bool:
    return builder.called(call) in _EXACT_CALLS.split()


def _rounding_steps(result: Node, operands: Collection[Node]) -> list[Node]:
    """Those on the way from the operands to the result."""
    seen, waiting, steps = set(operands), [result], []
    while waiting:
        step = waiting.pop()
        if step.varies and step not in seen:
            seen.add(step)
            waiting += step.args
            if (step.op == "named" and not is_exact_call(step)) or step.op in (*_ARITHMETIC, "pow"):
                steps.append(step)
    return steps


def library_calls(result: Term, libraries: Collection[str], is_formula: bool) -> tuple[str, ...]:
    """The functions and operators behind the result that need not round as the steps of a formula do.

    Args:
        libraries: those that the code uses.
        is_formula: whether the text has no def or lambda. Without a library, its operators are actcli's.
    """
    steps = [step for step in nodes(result.node) if step.varies]
    operators = _library_operators(steps) if libraries or not is_formula else []
    arithmetic = _framework_arithmetic(steps, libraries, is_promoted=PROMOTION in result.library_calls)
    return (*sorted(result.library_calls - {PROMOTION}), *operators, *arithmetic)


def _library_operators(steps: list[Node]) -> list[str]:
    powers = ["**"] if any(map(_is_library_power, steps)) else []
    return [*powers, "// or %"] if any(step.op == "floor" for step in steps) else powers


def _framework_arithmetic(steps: list[Node], libraries: Collection[str], is_promoted: bool) -> list[str]:
    arithmetic = [step for step in steps if step.op in _ARITHMETIC]
    if arithmetic and "triton" in libraries:
        return ["Triton's arithmetic"]  # it fuses products into sums, and divides approximately
    framework = frameworks.autograd(libraries)
    if not (arithmetic and framework):
        return []
    if any(map(_has_inexact_constant, arithmetic)):
        return [f"{framework}'s arithmetic with constants"]
    # torch.ones(1) is float32, and so widens a float16 x.
    return [f"{framework}'s {PROMOTION}"] if is_promoted else []


def _is_library_power(step: Node) -> bool:
    return step.op == "pow" and _number(step.args[1]) != 2


def _number(tree: Node) -> Fraction | None:
    return builder.literal(tree.args[0] if builder.called(tree) == builder.ONE_STEP else tree)


def _has_inexact_constant(step: Node) -> bool:
    """PyTorch keeps the 0.1 of 0.1*x in float32 when x is narrower, and takes 3/x as 3*(1/x)."""
    digits = 1 if step.op == "div" else _FEWEST_DIGITS
    return not all(operand.varies or _fits(_number(operand), digits) for operand in step.args)


def _fits(number: Fraction | None, digits: int) -> bool:
    """Whether so many binary digits hold it."""
    if number is None or number.denominator.bit_count() > 1:
        return False
    return len(f"{abs(number.numerator):b}".rstrip("0")) <= digits
