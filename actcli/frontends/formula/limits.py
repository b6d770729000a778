"""The limits on the size of a function and of its text, which every front end shares."""

from actcli import caps
from actcli.errors import Error
from actcli.formula.tree import Node, interpret

LONGEST_CHAIN = 2_000  # of steps that each wait for the one before, as in a flat sum


def check_length(text: str, limit: int, mend: str = "Shorten it.") -> None:
    if len(text) > limit:
        raise Error(f"it is longer than {limit:,} characters.", mend)


def source_text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            text = file.read(caps.SOURCE_LENGTH + 1)
    except (OSError, ValueError) as error:
        reason = "no such file" if isinstance(error, FileNotFoundError) else getattr(error, "strerror", error)
        raise Error(f"{str(reason).lower()}.", "Check the path.") from None
    check_length(text, caps.SOURCE_LENGTH, "Copy the function out of it.")
    return text


def too_deep() -> Error:
    return Error(f"it is nested more than {caps.FORMULA_DEPTH} deep.", "Flatten or shorten it.")


def too_long_a_chain() -> Error:
    return Error(f"it has a chain of more than {LONGEST_CHAIN:,} steps, nested or in a row.", "Shorten it.")


def too_long() -> Error:
    return Error(f"written out, it has more than {caps.FORMULA_STEPS:,} steps.", "Shorten it.")


def check_size(tree: Node) -> None:
    """The limits hold with every temporary written out."""
    interpret((tree,), _size)


def _size(tree: Node, *sizes: tuple[int, int]) -> tuple[int, int]:
    """The longest chain, and the number of steps. A choice repeats its operands, so the largest counts."""
    if not sizes:
        return 0, 1
    depths, counts = zip(*sizes)
    depth = max(depths) + (tree.op not in ("cast", "neg", "tie"))
    steps = 1 + (max(counts) if tree.op in ("select", "tie") else sum(counts))
    if depth > LONGEST_CHAIN:
        raise too_long_a_chain()
    if steps > caps.FORMULA_STEPS:
        raise too_long()
    return depth, steps
