"""The one error that users see."""

from collections.abc import Iterable

from actcli.wording import Text


class Error(ValueError):
    """Bad input.

    >>> import actcli
    >>> try:
    ...     actcli.function("gelo")
    ... except actcli.Error as error:
    ...     print(error.mend)
    Did you mean 'gelu'?

    Attributes:
        cause: where it is and what is wrong.
        mend: what to do about it.
        details: lines from another program, such as a compiler's message. Usually empty.
    """

    def __init__(self, cause: str, mend: str, details: str = "") -> None:
        self.cause, self.mend, self.details = Text(cause), Text(mend), details
        self.message = Text(f"{self.cause.marked} {self.mend.marked}".strip())
        super().__init__(self.cause, self.mend)

    def __str__(self) -> str:
        return f"{self.message}\n{self.details}" if self.details else str(self.message)

    def within(self, place: str) -> "Error":
        return Error(f"{place}: {self.cause.marked}", self.mend, self.details)


def excerpt(text: object, length: int = 60) -> str:
    """Quote a user's text, cut short enough for a one-line message."""
    shown = str(text)
    return f"'{shown}'" if len(shown) <= length else f"'{shown[:length]}...'"


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    import difflib

    word = word[:100].lower()
    matches = difflib.get_close_matches(word, list(known), n=5, cutoff=cutoff)
    swapped = [match for match in matches if sorted(match) == sorted(word)]  # the commonest slip
    return next(iter([*swapped, *matches]), None)


def suggestion(word: str, known: Iterable[str]) -> str:
    """A mend, or nothing if no known word is close."""
    match = closest(word, known)
    return f"Did you mean '{match}'?" if match else ""
