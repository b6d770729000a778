"""From LaTeX to the symbols that a reader sees: sizes, fonts, spacing and math delimiters are taken out.

A name, such as x, alpha, beta_1 or tanh, has no backslash. Whatever else has many spellings gets one.
"""

import re
from collections.abc import Iterator

from actcli.errors import Error, excerpt
from actcli.frontends.latex.names import GREEK, KEYWORDS, STANDARD, function
from actcli.frontends.latex.source import plain_text

_SPELLINGS = {
    "*": r"\cdot \times \ast \cdotp \odot × · ⋅ ∗", "/": r"\div ÷", "-": "− –",
    "<": r"\lt", ">": r"\gt", "<=": r"\le \leq \leqslant \leqq ≤ ⩽", ">=": r"\ge \geq \geqslant \geqq ≥ ⩾",
    "!=": r"\ne \neq ≠", "=": r":= == \coloneqq \triangleq \equiv \doteq", r"\approx": r"\simeq ≈",
    r"\{": r"\lbrace", r"\}": r"\rbrace", "[": r"\lbrack", "]": r"\rbrack", "|": r"\vert \mid",
    r"\frac": r"\dfrac \tfrac \cfrac \nicefrac \sfrac", r"\and": r"\land \wedge \&", r"\or": r"\lor \vee",
    r"\quad": r"\qquad", "\\\\": r"\cr \newline", r"\infty": "∞", r"\in": "∈", "'": r"\prime", ",": "，",
    r"\mapsto": "↦", ":": r"\colon",
}  # fmt: skip
_SAME = {spelling: plain for plain, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_UNSEEN = re.compile(
    r"~|\\([,;:!>\s]|(en|thin|med|thick|negthin)?space|(display|text|script)style|(no)?limits|nonumber|notag"
    r"|[lL]arge|LARGE|[hH]uge|small|normalsize|bf|it|boxed|hfill|[bB]igg?m?|middle)"
)
_UNSEEN_WITH_ARGUMENT = (r"\label", r"\tag", r"\hspace", r"\color", r"\phantom", r"\vphantom", r"\textcolor")
_SIZE = re.compile(r"\\(?:(left|[bB]igg?l)|right|[bB]igg?r)")
_WORDS = re.compile(r"\\(text(rm|it|bf|sf|tt|normal|sc)?|math(rm|it|sf|tt|op)|operatorname|mbox|hbox)")
_FONTS = re.compile(r"\\(math(bf|bb|bbm|ds|cal)|boldsymbol|bm|Bbb)")
_ACCENTS = (r"\hat", r"\tilde", r"\bar", r"\widehat", r"\widetilde")
_DELIMITERS = ("$", "$$", r"\(", r"\)", r"\[", r"\]")
_EQUATIONS = re.compile(r"equation|(fl)?align(ed)?|gather(ed)?|split|(display)?math|eqnarray|multline")
PAIRS = {
    "(": ")", "[": "]", "{": "}", r"\{": r"\}", r"\lvert": r"\rvert", r"\lfloor": r"\rfloor",
    r"\lceil": r"\rceil", r"\begin": r"\end",
}  # fmt: skip
_OPENERS, _CLOSERS = set(PAIRS), set(PAIRS.values())
_NO_OPERANDS = {*_OPENERS, *_CLOSERS, *KEYWORDS.values(), "=", "|"} - {"{", "}"}
_WORD = "\\@"  # marks a run that is one name, and no product of letters
_RUN = re.compile(
    r"\\(?:begin|end)\{.*?\}|\\[A-Za-z]+|\\.|[^\W\d_]+|\d+\.\d+|\.\d+|\d+|[<>!:=]=|\S", re.DOTALL
)


def symbols(text: str) -> list[str]:
    found: list[str] = []
    for symbol in _seen(_RUN.findall(plain_text(text))[::-1]):
        if symbol == "}" and found[-2:-1] == ["{"] and (found[-1] in _NO_OPERANDS or function(found[-1])):
            del found[-2]  # as in {\bigl(} and {\text{erf}}
        else:
            found.append(symbol)
    return found


def _argument(ahead: list[str]) -> list[str]:
    """Take a command's argument off the reversed runs: a group, or one character."""
    if not ahead:
        raise Error("a command at its end has no argument.", "Complete it.")
    first = ahead.pop()
    if first[0] != "\\" and first[1:]:
        ahead.append(first[1:])
        return [first[0]]
    return _rest_of_group(ahead) if first == "{" else [first]


def _rest_of_group(ahead: list[str]) -> list[str]:
    """Up to the closing brace, which is taken too."""
    taken, depth = [], 1
    while ahead:
        taken.append(ahead.pop())
        depth += (taken[-1] == "{") - (taken[-1] == "}")
        if not depth:
            return taken[:-1]
    raise Error("a { has no partner.", "Add a }.")


def _seen(ahead: list[str]) -> Iterator[str]:
    environments: list[bool] = []  # whether each one that is open holds cases
    while ahead:
        run = _SAME.get(ahead[-1], ahead[-1])
        ahead.pop()
        following = ahead[-1] if ahead else ""
        if size := _SIZE.fullmatch(run):
            if following == ".":
                ahead.pop()
            elif _SAME.get(following, following) == "|":
                ahead[-1] = r"\lvert" if size[1] else r"\rvert"
        elif run in _UNSEEN_WITH_ARGUMENT:
            _argument(ahead)
        elif _WORDS.fullmatch(run) or (run == "{" and following == r"\rm"):
            ahead += reversed(_words(_rest_of_group(ahead)[1:] if run == "{" else _argument(ahead)))
        elif run in _ACCENTS:
            letter = "".join(_argument(ahead)).lstrip("\\")
            is_letter = letter in GREEK or (letter.isalpha() and len(letter) == 1)
            yield from _named(f"{_WORD}{letter}_{run[1:]}", ahead) if is_letter else [run]
        elif _FONTS.fullmatch(run):
            argument = _argument(ahead)
            ahead += [r"\indicator"] if argument in (["1"], ["I"]) else reversed(_words(argument))
        elif run.startswith(r"\begin{") or (run == r"\{" and following.startswith(r"\begin{")):
            environments.append(_begin(run, ahead))
            if environments[-1]:
                yield r"\begin"
        elif run.startswith(r"\end{") and environments:
            if environments.pop():
                yield r"\end"
                if ahead[-2:] == [r"\}", r"\right"]:
                    del ahead[-2:]
        elif run in _DELIMITERS:
            if not any(environments):
                yield r"\quad"
        elif run == r"\{" and following == "{" and ahead[-2:-1] and ahead[-2].startswith(r"\begin{"):
            ahead.pop()
            ahead += [*reversed(_rest_of_group(ahead)), run]
        elif not _UNSEEN.fullmatch(run) and (run != "&" or any(environments)):
            yield from _named(run, ahead)


def _begin(run: str, ahead: list[str]) -> bool:
    """Whether the environment holds cases, as any does after an opening brace."""
    name = (ahead.pop() if run == r"\{" else run)[len(r"\begin{") : -1].rstrip("*")
    if name == "array":
        _argument(ahead)
    if run == r"\{" or name.endswith("cases"):
        return True
    if not _EQUATIONS.fullmatch(name) and name != "array":
        raise Error(
            f"the environment {excerpt(name)} cannot be read.", "Give one equation, with cases if need be."
        )
    return False


def _words(runs: list[str]) -> list[str]:
    """In upright text, a run of letters is one word, and the words of a name belong together."""
    runs = ["".join(runs)] if runs and all(len(run) == 1 and run.isalpha() for run in runs) else runs
    made: list[str] = []
    in_name = in_math = False
    for run, following in zip(runs, [*runs[1:], ""]):
        in_math ^= run in _DELIMITERS
        is_word = run.isalpha() and not in_math and run.lower() not in KEYWORDS
        joins = run in ("_", r"\_", "-") and following.isalnum() and not in_math
        if in_name and (is_word or joins or run.isdigit()):
            made[-1] += "_" if joins else run if run.isdigit() or made[-1].endswith("_") else f"_{run}"
        elif run not in _DELIMITERS and not _UNSEEN.fullmatch(run):
            made.append(_WORD + run if is_word else run)
            in_name = is_word
    return made


def _named(run: str, ahead: list[str]) -> list[str]:
    """A symbol, or the names in a run of letters, the last of them with its subscript."""
    if run.startswith(_WORD) and run != _WORD:
        names = [run.removeprefix(_WORD)]
    elif run.isalpha():
        while ahead[-1:] == [r"\_"] and ahead[-2:-1] and ahead[-2].isalnum():
            run += ahead.pop()[1] + ahead.pop()
        if run.lower() in KEYWORDS:
            return [KEYWORDS[run.lower()]]
        names = _names_in(run)
    elif run[0] == "\\" and run != r"\sqrt" and (run[1:] in GREEK or function(run[1:])):
        names = [run[1:]]
    else:
        return [run]
    if ahead and ahead[-1].isdigit() and names[-1].lower() == "relu" and function(names[-1] + ahead[-1]):
        names[-1] += ahead.pop()
    if ahead[-1:] == ["_"] and names[-1] not in STANDARD:
        rest = ahead[:-1]
        is_word = rest and re.fullmatch(r"[A-Za-z]{3,}", rest[-1]) and not function(rest[-1][1:])  # x_max
        taken = [rest.pop()] if is_word else _argument(rest)
        runs = [each for each in taken if not _WORDS.fullmatch(each) and each not in ("{", "}", ",")]
        if re.fullmatch(r"\w+", subscript := "".join(each.lstrip("\\") for each in runs)):
            ahead[:], names[-1] = rest, f"{names[-1]}_{subscript}"
    return names


def _names_in(letters: str) -> list[str]:
    """ax, xtanh and lnx are products, but scale and ReLU are names."""
    if function(letters) or letters in GREEK:
        return [letters]
    if letters[0] == "x" and (function(letters[1:]) or letters[1:] in GREEK):
        return ["x", letters[1:]]
    if letters[-1] == "x" and letters[:-1] in STANDARD:
        return [letters[:-1], "x"]
    return list(letters) if re.fullmatch(r"..|[a-z][a-z]x|[a-z]xe", letters) else [letters]


def split(tokens: list[str], *separators: str) -> tuple[list[list[str]], list[str]]:
    """The pieces between the separators that are in no bracket, and those separators."""
    pieces: list[list[str]] = [[]]
    found, depth = [], 0
    for token in tokens:
        depth += (token in _OPENERS) - (token in _CLOSERS)
        if not depth and token in separators:
            found.append(token)
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces, found


def partner(tokens: list[str], start: int) -> int:
    """The place of the bracket that closes the one at `start`. Their shapes may differ, as in [0, 1)."""
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in _OPENERS) - (tokens[at] in _CLOSERS)
        if not depth:
            return at
    raise Error(f"a {tokens[start]} has no partner.", "Close it.")


def trimmed(tokens: list[str], *brackets: str) -> list[str]:
    """Without gaps and punctuation at its ends, nor any of the `brackets` around the whole."""
    while tokens:
        if tokens[0] in (r"\quad", "\\\\", ","):
            tokens = tokens[1:]
        elif tokens[-1] in (r"\quad", "\\\\", ",", ".", ";", "。"):
            tokens = tokens[:-1]
        elif tokens[0] in brackets and partner(tokens, 0) == len(tokens) - 1:
            tokens = tokens[1:-1]
        else:
            break
    return tokens
