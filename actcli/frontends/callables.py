"""One of the caller's Python functions or layers. It is read from its source, and never called."""

from collections.abc import Collection

from actcli.errors import Error, excerpt
from actcli.frontends.formula.reading import Reading


class Unread:
    """A callable, which is read once it is known which parameters will be set."""

    def __init__(self, code: object, label: str) -> None:
        self.code, self.label = code, label

    def readings(self, given: Collection[str]) -> list[tuple[str, Reading]]:
        """Each with the part of the callable that it is of, such as "channel=3", or "" for all of it."""
        from actcli.frontends.python.live import read

        return [("", read(self.code, given))]


def from_callable(code: object) -> Unread:
    if not callable(code):
        raise Error(f"{excerpt(code)} is not a function.", "Give a Python function, or a formula as text.")
    name = getattr(getattr(code, "func", code), "__name__", None)
    return Unread(code, name.strip("<>") if isinstance(name, str) else type(code).__name__)
