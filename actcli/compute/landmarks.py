"""Where a formula may do something that a grid would miss.

Kinks, jumps, poles and narrow bumps lie where an inner expression crosses zero or turns.
"""

import numpy as np

from actcli.formula.derivative import derivative
from actcli.formula.floats.arrays import estimate
from actcli.formula.primitives import PRIMITIVES, sin
from actcli.formula.tree import PI, Node, nodes

_MOST_GUARDS, _MOST_ROOTS = 100, 200


def _guard(step: Node) -> Node | None:
    """The expression at whose zeros this step may jump, bend sharply or leave its domain."""
    if step.op == "select":
        return step.args[0] - step.args[1]
    if step.op == "div":
        return step.args[1]
    if step.op == "pow":
        return step.args[0]
    if step.op in PRIMITIVES:
        domain = PRIMITIVES[step.op].domain
        return domain.guard(step.args[0]) if domain else step.args[0]
    return None


def _guards(tree: Node) -> list[Node]:
    found = filter(None, map(_guard, nodes(tree)))
    guards = dict.fromkeys(part for guard in found for part in (guard, derivative(guard)) if part.varies)
    return list(guards)[:_MOST_GUARDS]


def _roots(guard: Node, grid: np.ndarray) -> np.ndarray:
    """Where it changes sign between two points of the grid, to float64's precision."""

    def signs(x: np.ndarray) -> np.ndarray:
        return np.broadcast_to(np.sign(estimate((guard,), x.ravel())[0].value), x.size).reshape(x.shape)

    on_grid = signs(grid)
    cells = np.flatnonzero(abs(np.diff(on_grid)) > 0)[:_MOST_ROOTS]
    lo, hi, rows = grid[cells], grid[cells + 1], np.arange(len(cells))
    for _ in range(11 if len(cells) else 0):  # each gains 5 bits
        x = np.linspace(lo, hi, 33, axis=1)
        crossing = np.maximum((signs(x) != on_grid[cells, None]).argmax(axis=1), 1)
        lo, hi = x[rows, crossing - 1], x[rows, crossing]
    return np.where(on_grid[cells] == 0, grid[cells], hi)


def landmarks(tree: Node, grid: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places themselves, and points that close in on each from both sides. `grid` must be sorted."""
    with np.errstate(all="ignore"):
        places = np.unique(np.concatenate([np.empty(0), *(_roots(guard, grid) for guard in _guards(tree))]))
        offsets = (grid[-1] / len(grid) - grid[0] / len(grid)) * 0.25 ** np.arange(1, 20)
        near = (places[:_MOST_ROOTS, None] + np.concatenate([-offsets, [0], offsets])).ravel()
    return places, near[(near >= grid[0]) & (near <= grid[-1])]


def steps(tree: Node, grid: np.ndarray) -> np.ndarray:
    """The places where a floor in the tree jumps: those where sin(pi*u) changes sign, for floor(u)."""
    guards = [sin(PI * step.args[0]) for step in nodes(tree) if step.op == "floor" and step.varies]
    with np.errstate(all="ignore"):
        return np.concatenate([np.empty(0), *(_roots(guard, grid) for guard in guards[:_MOST_GUARDS])])
