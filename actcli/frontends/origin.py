"""What a reader learnt about code that its formula does not show."""

from typing import NamedTuple


class Origin(NamedTuple):
    """Where the code that runs can differ from its formula. A plain formula has the defaults."""

    library_calls: tuple[str, ...] = ()  # whose rounding is a library's own, such as tanhf or F.gelu
    autograd: str | None = None  # the framework that would differentiate it, such as PyTorch
    unseen_backward: tuple[str, ...] = ()  # what makes that gradient differ from the slope, such as detach
    skips_branches: bool = False  # it chooses with `if` or a mask, so a branch not taken is never computed
