"""The one error that users see."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The message gives the place, the cause and the mend."""


def excerpt(text: object, length: int = 60) -> str:
    """Quote a user's text, cut short enough for a one-line message."""
    shown = str(text)
    return f"'{shown}'" if len(shown) <= length else f"'{shown[:length]}...'"


def closest(word: str, known: Iterable[str], cutoff: float = 0.7) -> str | None:
    import difflib

    matches = difflib.get_close_matches(word[:100].lower(), list(known), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    match = closest(word, known)
    return f" Did you mean '{match}'?" if match else ""
