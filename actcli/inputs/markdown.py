"""Find what may be data blocks in Markdown and other prose."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from actcli.errors import Error, closest

CONTENT_KEYS = ("data", "activations", "network")
TOP_KEYS = (*CONTENT_KEYS, "set", "range", "points", "derivative", "layout", "weights")
BLOCK_START = re.compile(
    r"""^([ \t]*)(?:["']?(?:data|activations|network)["']?[ \t]*:[ \t]*(?:[\[&#].*)?|set: \{.*)\r?$""", re.M
)
_DATA_FENCE = r"(?im)^[-*+.)\d \t>]*(```|~~~)[`~ \t{.]*(plotly|ya?ml|json)\b[^,\t\n]*$"
_AXIS = r"""(?:- |\{)\s*["']?[xyz]["']?: """
_QUOTE_MARKS = r"^(?: *> ?)+"
_KEY = re.compile(r"([\w-]+)[ \t]*:(?:\s|$)")
_LANGUAGES = {"plotly": "plotly", "yaml": "yaml", "yml": "yaml", "json": "yaml", "": "", "text": ""}


class Block(NamedTuple):
    text: str
    first_line: int
    language: str  # "plotly", "yaml" (which takes in JSON), or "" if it is not stated


def has_data_fence(text: str) -> bool:
    return ("```" in text or "~~~" in text) and bool(re.search(_DATA_FENCE, text))


def _swallows_a_fence(fence: Any) -> bool:
    return any(fence.markup in inner[0] for inner in re.finditer(_DATA_FENCE, fence.content))


def blocks(text: str, file: str) -> list[Block]:
    """Those in fences, and those that stand bare in the rest of the text."""
    lines = text.split("\n")
    if lines[0] == "---" and "---" in lines[1:]:  # front matter, unless it holds a trace
        end = lines.index("---", 1) + 1
        if not re.search(_AXIS, "\n".join(lines[:end])):
            lines[:end] = [""] * end
    found: list[Block] = []
    at = 0
    for token in _fences_and_comments("\n".join(lines)):
        found += _bare_blocks(lines[at : token.map[0]], at)
        language = re.split(r"[^\w-]", token.info.lower().lstrip("{. \t"))[0]
        language = closest(language, _LANGUAGES, 0.8) or language  # such as jsonc, or a slip
        content, start = token.content, token.map[0] + 2
        if token.type == "fence" and (language in _LANGUAGES or BLOCK_START.match(content)):
            found.append(Block(content, start, _LANGUAGES.get(language, "")))
        elif token.type == "fence" and _swallows_a_fence(token):
            raise Error(
                f"{file}, line {start - 1}: this fence is not closed before the next.",
                "Close it, or make it longer if it is to quote the other.",
            )
        at = token.map[1]
    return [*found, *_bare_blocks(lines[at:], at)]


def _fences_and_comments(text: str) -> list[Any]:
    """As in CommonMark, but a fence also counts if it is indented or inside an HTML element,
    and a comment only counts if it is closed.
    """
    if not re.search("```|~~~|<!--", text):
        return []
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block

    last_end = text.rfind("-->")

    def comment(state: Any, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        is_comment = state.src.startswith("<!--", start) and start < last_end
        return is_comment and html_block(state, line, end, silent)

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["code", "inline"])
    parser.block.ruler.at("html_block", comment, {"alt": ["paragraph", "reference", "blockquote"]})
    return [token for token in parser.parse(text) if token.type in ("fence", "html_block")]


def _bare_blocks(lines: list[str], before: int) -> Iterator[Block]:
    lines = [re.sub(_QUOTE_MARKS, "", line) for line in lines]
    at = floor = 0
    while at < len(lines):
        if not (start := BLOCK_START.match(lines[at])):
            at += 1
            continue
        margin, first = len(start[1]), at
        while first > floor and (
            _is_own_key(lines[first - 1][margin:]) or lines[first - 1][margin:][:1] in (" ", "\t")
        ):
            first -= 1
        while first < at and not _is_own_key(lines[first][margin:]):
            first += 1
        at = floor = _block_end(lines, at, margin)
        yield Block("\n".join(line[margin:] for line in lines[first:at]), before + first + 1, "")


def _is_own_key(line: str) -> bool:
    key = _KEY.match(line)
    return bool(key and key[1] in TOP_KEYS)


def _block_end(lines: list[str], start: int, margin: int) -> int:
    """The line after a bare block's last."""
    block = _BareBlock(lines[start][margin:])
    for at in range(start + 1, len(lines)):
        line = lines[at][margin:]
        if not lines[at].strip() or line.startswith("#"):
            block.after_blank = True
        elif lines[at][:margin].strip() or not block.takes(line):
            return at
    return len(lines)


class _BareBlock:
    """Follows YAML that has no fence, line by line, to tell it from the prose after it."""

    def __init__(self, first_line: str) -> None:
        self.after_blank = False
        self.open_brackets, self.has_data = 0, False
        self.flush_items: bool | None = (
            None  # whether the last key's items start at the margin, once one shows
        )
        self._add(first_line)

    def takes(self, line: str) -> bool:
        """Whether the line belongs to the block, which then goes on after it."""
        if line[:1] in (" ", "\t", "\xa0"):
            self.flush_items = bool(self.flush_items)
        elif self._is_item(line):
            self.flush_items = True
        elif key := self._key(line):
            if key == "data" and self.has_data:
                return False  # the next block
            self.flush_items = None
        elif self.open_brackets <= 0:
            return False
        self._add(line)
        return True

    def _is_item(self, line: str) -> bool:
        """Whether it is an item of a list, and not a bullet of the prose."""
        may_be_item = line.startswith("- ") and self.flush_items is not False
        return may_be_item and (not self.after_blank or bool(_KEY.match(line[2:])))

    def _key(self, line: str) -> str:
        """The key that starts the line. After a blank line, only one of a data block's own counts."""
        match = _KEY.match(line)
        key = match[1] if match else ""
        if self.after_blank and not (key.islower() and closest(key, (*TOP_KEYS, "x", "y"), 0.8)):
            return ""
        return key

    def _add(self, line: str) -> None:
        self.open_brackets += line.count("[") + line.count("{") - line.count("]") - line.count("}")
        self.has_data |= line.startswith("data")
        self.after_blank = False
