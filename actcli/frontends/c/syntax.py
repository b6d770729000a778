"""From tokens to tree-sitter's syntax tree.

C's grammar depends on which names are types, and tree-sitter guesses: `(T) - x` may be a subtraction
to it, and `x < a || x > (b)` a call of a template. So it is given a text in which those places are
spelt without doubt, and the words are read back from the true text, which has the same length.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

import tree_sitter
import tree_sitter_cpp
from tree_sitter import Node as Part

from actcli.errors import Error, excerpt
from actcli.frontends.c.preprocess import Token, at_line
from actcli.frontends.c.values import TYPES

_LANGUAGE = tree_sitter.Language(tree_sitter_cpp.language())
_NAME = re.compile(r"[^\W\d]\w*")
_QUALIFIER = re.compile(
    r"__(device|host|global|constant|(force|no)?inline|restrict)(__)?|\w*(INLINE|_API|CALL)"
)
_MACRO = re.compile(r"[A-Z][A-Z\d_]{2,}|__\w+")
_SPECIFIERS = ("static", "inline", "constexpr", "const", "auto", "void", "explicit", "typename")
_STARTS_TYPE = re.compile(r"const|volatile|typename|decltype|(un)?signed|long|short|char|void|struct|\w+_t")
_IN_TEMPLATE = re.compile(r"\w+|::|[,*&=<>]|>>|\.\.\.")
_LONGEST_TEMPLATE = 100  # tokens between < and >
_DEEPEST_TEMPLATE = 8


class Syntax:
    def __init__(self, tokens: list[Token]) -> None:
        tokens = _without_qualifiers(tokens)
        words = [each.text for each in tokens]
        parsed = [each.encode(errors="replace") for each in _spelt(words)]
        self._true = b"".join(
            word.encode(errors="replace").ljust(len(each)) for word, each in zip(words, parsed)
        )
        self._ends = list(accumulate(map(len, parsed)))
        self._lines = [each.line for each in tokens] or [1]
        self.root = tree_sitter.Parser(_LANGUAGE).parse(b"".join(parsed)).root_node

    def text(self, part: Part | None) -> str:
        """With a space only between two words."""
        spaced = self._true[part.start_byte : part.end_byte].decode(errors="replace") if part else ""
        return re.sub(r"(?<!\w) | (?!\w)", "", " ".join(spaced.split()))

    def lines(self, part: Part) -> range:
        ends = (part.start_byte, max(part.start_byte, part.end_byte - 1))
        first, last = (self._lines[min(bisect_right(self._ends, at), len(self._lines) - 1)] for at in ends)
        return range(first, last + 1)

    def error(self, part: Part, cause: str, mend: str) -> Error:
        return at_line(self.lines(part).start, cause, mend)

    def refusal(self, part: Part, construct: str, mend: str = "") -> Error:
        mend = mend or "Write it with scalars, arithmetic, conditions and the math library."
        return self.error(part, f"{construct} cannot be read: {excerpt(self.text(part), 40)}.", mend)

    def check(self, part: Part) -> None:
        """Refuse a part that holds a syntax error."""
        if not part.has_error:
            return
        while inner := next((each for each in part.children if each.has_error), None):
            part = inner
        if part.is_missing:
            raise self.error(
                part,
                f"the C code lacks {excerpt(part.type) if not part.is_named else 'a name or a value'}.",
                "Complete it.",
            )
        raise self.error(part, f"cannot read the C code at {excerpt(self.text(part), 30)}.", "Correct it.")


def field(part: Part, name: str) -> Part:
    """A part that the grammar requires."""
    found = part.child_by_field_name(name)
    if found is None:
        raise Error("the C code is incomplete.", "Give a whole function or expression.")
    return found


def descendants(part: Part) -> Iterator[Part]:
    waiting = [part]
    while waiting:
        yield (part := waiting.pop())
        waiting += reversed(part.named_children)


def _without_qualifiers(tokens: list[Token]) -> list[Token]:
    """CUDA's __device__ and its kin, and a name in capitals before a type, which is a macro for one.

    Labels of access go too, since members may be pasted without their class.
    """
    types = _type_names([each.text for each in tokens])
    kept: list[Token] = []
    for token in reversed(tokens):
        after = kept[-1].text if kept else ""
        if after == ":" and token.text in ("public", "private", "protected"):
            kept.pop()
            continue
        is_macro = _MACRO.fullmatch(token.text) and (after in types or after in _SPECIFIERS)
        if token.text in types or not (
            is_macro or (_QUALIFIER.fullmatch(token.text) and _NAME.fullmatch(after))
        ):
            kept.append(token)
    return kept[::-1]


def _spelt(words: list[str]) -> list[str]:
    """Each word as the parser gets it, with the space after it."""
    types, spelt = _type_names(words), [f"{word} " for word in words]
    triples = list(zip(["", *words], words, [*words[1:], ""]))
    types -= {word for before, word, after in triples if before in types and after in ("=", ",", ")")}
    opened: list[int] = []
    for at, (before, word, after) in enumerate(triples):
        if word + after in ("()", "[[", "]]"):  # operator() and [[attributes]] allow no space
            spelt[at] = word
        elif word == "<" and before not in ("template", "operator") and not _opens_template(words, at):
            spelt[at] = "<= "
        if word == "(":
            opened.append(at)
        elif word == ")" and opened:
            start = opened.pop()
            outside, first, second = triples[start][0], *triples[start + 1][1:]
            is_type = (first in types or _STARTS_TYPE.fullmatch(first)) and second != "("
            if outside.isidentifier() and outside != "return":
                continue
            if first in types and at == start + 2:
                spelt[start] = "(const "  # can only be a cast
            elif first.isidentifier() and not is_type and after in ("+", "-", "*", "&", "&&"):
                spelt[start] = "(+ "  # cannot be one
    return spelt


def _type_names(words: list[str]) -> set[str]:
    names, in_typedef = set(TYPES), False
    for word, after in pairwise(words):
        in_typedef |= word == "typedef"
        if word in ("typename", "class", "using"):
            names.add(after)
        elif in_typedef and after == ";":
            names.add(word)
            in_typedef = False
    return names


def _opens_template(words: list[str], at: int) -> bool:
    depth = 0
    for word in words[at : at + _LONGEST_TEMPLATE]:
        depth += {"<": 1, ">": -1, ">>": -2}.get(word, 0)
        if not 0 < depth < _DEEPEST_TEMPLATE or not _IN_TEMPLATE.fullmatch(word):
            break
    return depth <= 0 and bool(_NAME.fullmatch(words[at - 1]))
