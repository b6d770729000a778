"""One of the caller's Python functions or layers, with a label. `live.readings` finds its formula."""

from collections.abc import Callable, Collection
from typing import Any

from actcli.errors import Error, excerpt
from actcli.frontends.formula.reading import Reading


class Unread:
    """A callable, which is read once it is known which parameters will be set."""

    def __init__(self, code: Callable[..., Any], label: str) -> None:
        self.code, self.label = code, label

    def readings(self, given: Collection[str]) -> list[tuple[str, Reading]]:
        """Each with the part of the callable that it is of, such as "channel=3", or "" for all of it."""
        from actcli.frontends.live.readings import checked_readings

        readings = checked_readings(self.code, given)
        if len(readings) == 1:
            return [("", readings[0])]
        first, *others = readings  # whose notes are the same, and so are given once
        readings = [first._replace(notes=tuple(f"in every channel, {note}" for note in first.notes))]
        readings += [reading._replace(notes=()) for reading in others]
        return [(f"channel={channel}", reading) for channel, reading in enumerate(readings)]


def from_callable(code: object) -> Unread:
    if not callable(code):
        raise Error(f"{excerpt(code)} is not a function.", "Give a Python function, or a formula as text.")
    return Unread(code, _name(code))


def _name(code: Any) -> str:
    """A compiled module has that of the module inside, and `Function.apply` that of its class."""
    code = getattr(code, "func", code)
    if type(code).__name__ == "OptimizedModule":
        return _name(code._orig_mod)
    if hasattr(getattr(code, "__self__", None), "backward") and getattr(code, "__name__", "") == "apply":
        code = code.__self__
    names = (getattr(code, key, None) for key in ("__name__", "original_name"))
    return next((name.strip("<>") for name in names if isinstance(name, str)), type(code).__name__)
