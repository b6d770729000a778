"""Text in a CSV must not act as a formula or on a terminal, and must read back the same.

An apostrophe in front marks text that was guarded. Behind it, control characters are escapes.
"""

import re

CONTROL = (
    "\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"  # but LF
)
# The patterns that few texts need are compiled on first use.
_CODE = "x[0-9a-f]{2}|u[0-9a-f]{4}"
_ESCAPE = rf"\\({_CODE})"
_TO_ESCAPE = rf"[{CONTROL}]|\\(?={_CODE})"
_NEEDS_GUARD = rf"(?s)'*[-=+@]|.*[{CONTROL}]|'.*\\(?:{_CODE})"
_IS_GUARDED = re.compile(rf"'+[-=+@]|'.*\\(?:{_CODE})", re.DOTALL)
# As in tensor(-2.), np.float32(0.5), <tf.Tensor: shape=()...>, [0.5] or 0.5f
_PRINTED_VALUE = (
    r"(?i)\s*((\w+\.)*(\w*tensor|\w*array|b?float\d*|u?int\d+|decimal)\(\[*\s*[-+]?(\.?\d|inf|nan)"
    r"|<tf\.tensor|\[+\s*-?\d+\.[-+\d\s.e]*\]+\s*$|-?\d+\.\d*f\s*$)"
)


def is_printed_value(text: str) -> bool:
    """Whether it is a number as a program prints it, such as tensor(0.5), and so no label."""
    return bool(re.match(_PRINTED_VALUE, text))


def are_plain(texts: list[str]) -> bool:
    """A quick sign that none of many texts needs a guard or an escape."""
    joined = " " + " ".join(texts)
    return joined.isprintable() and not any(sign in joined and f" {sign}" in joined for sign in "'-=+@")


def guarded(text: str) -> str:
    """The text as it is safe to write in a cell.

    >>> guarded("=1+1"), guarded("cat")
    ("'=1+1", 'cat')
    """
    if text.isprintable() and text[:1] not in "'-=+@":  # only for speed
        return text
    return "'" + re.sub(_TO_ESCAPE, _escape, text) if re.match(_NEEDS_GUARD, text) else text


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"


def unguarded(text: str) -> str:
    """The text that `guarded` was given."""
    return (
        re.sub(_ESCAPE, lambda match: chr(int(match[1][1:], 16)), text[1:])
        if _IS_GUARDED.match(text)
        else text
    )
