"""From LaTeX to the symbols that a reader sees: sizes, fonts, spacing and math delimiters are taken out.

A name, such as x, alpha, beta_1 or tanh, has no backslash. Whatever else has many spellings gets one.
"""

import re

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
_FONTS = re.compile(r"\\(math(bf|bb|bbm|ds|cal)|boldsymbol|bm|Bbb|vec)")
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
    r"""The symbols of a text.

    >>> symbols(r"\left( 2\,\beta_{1} \cdot x \right)")
    ['(', '2', 'beta_1', '*', 'x', ')']
    """
    found: list[str] = []
    scanner = _Scanner(_RUN.findall(plain_text(text)))
    while scanner.ahead:
        for symbol in scanner.step():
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


class _Scanner:
    """Takes runs, such as commands, words and numbers, one at a time. It may put others in their place."""

    def __init__(self, runs: list[str]) -> None:
        self.ahead = runs[::-1]  # so the next is last
        self.environments: list[bool] = []  # whether each one that is open holds cases

    def peek(self, offset: int = 0) -> str:
        return self.ahead[-1 - offset] if offset < len(self.ahead) else ""

    def step(self) -> list[str]:
        """The symbols that the next run shows."""
        run = self.ahead.pop()
        run = _SAME.get(run, run)
        if self._takes_markup(run):
            return []
        if run in _ACCENTS:
            return self._accented(run)
        if run.startswith(r"\begin{") or (run == r"\{" and self.peek().startswith(r"\begin{")):
            return self._begin(run)
        if run.startswith(r"\end{") and self.environments:
            return self._end()
        if run in _DELIMITERS:
            return [] if any(self.environments) else [r"\quad"]
        return self._named(run)

    def _takes_markup(self, run: str) -> bool:
        """Whether the run only says how something looks. If so, it is dealt with."""
        if size := _SIZE.fullmatch(run):
            self._sized(is_left=bool(size[1]))
        elif run in _UNSEEN_WITH_ARGUMENT:
            _argument(self.ahead)
        elif _WORDS.fullmatch(run):
            self.ahead += reversed(_words(_argument(self.ahead)))
        elif (run, self.peek()) == ("{", r"\rm"):
            self.ahead += reversed(_words(_rest_of_group(self.ahead)[1:]))
        elif _FONTS.fullmatch(run):
            argument = _argument(self.ahead)
            self.ahead += [r"\indicator"] if argument in (["1"], ["I"]) else reversed(_words(argument))
        elif (run, self.peek()) == (r"\{", "{") and self.peek(1).startswith(r"\begin{"):
            self.ahead.pop()
            self.ahead += [*reversed(_rest_of_group(self.ahead)), run]
        else:
            return bool(_UNSEEN.fullmatch(run)) or (run == "&" and not any(self.environments))
        return True

    def _sized(self, is_left: bool) -> None:
        if self.peek() == ".":
            self.ahead.pop()
        elif _SAME.get(self.peek(), self.peek()) == "|":
            self.ahead[-1] = r"\lvert" if is_left else r"\rvert"

    def _accented(self, accent: str) -> list[str]:
        """A letter with a hat is a name of its own, such as y_hat."""
        letter = "".join(_argument(self.ahead)).lstrip("\\")
        is_letter = letter in GREEK or (letter.isalpha() and len(letter) == 1)
        return self._named(f"{_WORD}{letter}_{accent[1:]}") if is_letter else [accent]

    def _begin(self, run: str) -> list[str]:
        """Only an environment of cases shows. Any after an opening brace is one."""
        name = (self.ahead.pop() if run == r"\{" else run).removeprefix(r"\begin{")[:-1].rstrip("*")
        if name == "array":
            _argument(self.ahead)
        has_cases = run == r"\{" or name.endswith("cases")
        if not (has_cases or _EQUATIONS.fullmatch(name) or name == "array"):
            mend = "Give one equation, with cases if need be."
            raise Error(f"the environment {excerpt(name)} cannot be read.", mend)
        self.environments.append(has_cases)
        return [r"\begin"] if has_cases else []

    def _end(self) -> list[str]:
        if not self.environments.pop():
            return []
        if self.ahead[-2:] == [r"\}", r"\right"]:
            del self.ahead[-2:]
        return [r"\end"]

    def _named(self, run: str) -> list[str]:
        """A symbol, or the names in a run of letters, the last of them with its subscript."""
        if run.startswith(_WORD) and run != _WORD:
            return [self._suffixed(run.removeprefix(_WORD))]
        if run.isalpha():
            return self._letters(run)
        is_name = run[0] == "\\" and run != r"\sqrt" and (run[1:] in GREEK or function(run[1:]))
        return [self._suffixed(run[1:]) if is_name else run]

    def _letters(self, run: str) -> list[str]:
        while self.peek() == r"\_" and self.peek(1).isalnum():
            run += self.ahead.pop()[1] + self.ahead.pop()
        if run.lower() in KEYWORDS:
            return [KEYWORDS[run.lower()]]
        *names, last = _names_in(run)
        return [*names, self._suffixed(last)]

    def _suffixed(self, name: str) -> str:
        """The name with the 6 of ReLU6, and with its subscript if that is a plain one."""
        if name.lower() == "relu" and self.peek().isdigit() and function(name + self.peek()):
            name += self.ahead.pop()
        if self.peek() != "_" or name in STANDARD:
            return name
        rest = self.ahead[:-1]
        subscript = _subscript(rest)
        if not re.fullmatch(r"\w+", subscript):
            return name
        self.ahead[:] = rest
        return f"{name}_{subscript}"


def _subscript(ahead: list[str]) -> str:
    is_word = ahead and re.fullmatch(r"[A-Za-z]{3,}", ahead[-1]) and not function(ahead[-1][1:])  # x_max
    runs = [ahead.pop()] if is_word else _argument(ahead)
    return "".join(
        run.lstrip("\\") for run in runs if not _WORDS.fullmatch(run) and run not in ("{", "}", ",")
    )


def _words(runs: list[str]) -> list[str]:
    """In upright text, a run of letters is one word, and the words of a name belong together."""
    if runs and all(len(run) == 1 and run.isalpha() for run in runs):
        runs = ["".join(runs)]
    made: list[str] = []
    in_name = in_math = False
    for run, following in zip(runs, [*runs[1:], ""]):
        in_math ^= run in _DELIMITERS
        if in_name and (longer := _continued(made[-1], run, following, in_math)):
            made[-1] = longer
        elif run not in _DELIMITERS and not _UNSEEN.fullmatch(run):
            in_name = _is_word(run) and not in_math
            made.append(_WORD + run if in_name else run)
    return made


def _is_word(run: str) -> bool:
    return run.isalpha() and run.lower() not in KEYWORDS


def _continued(name: str, run: str, following: str, in_math: bool) -> str | None:
    """The name with the run added, if that belongs to it."""
    if run.isdigit():
        return name + run
    if in_math:
        return None
    if run in ("_", r"\_", "-") and following.isalnum():
        return name + "_"
    return f"{name.removesuffix('_')}_{run}" if _is_word(run) else None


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


def has_outside_brackets(tokens: list[str], *wanted: str) -> bool:
    return bool(split(tokens, *wanted)[1])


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
