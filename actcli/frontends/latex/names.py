"""The names and words that have a meaning of their own in a LaTeX formula."""

from actcli.frontends.formula import catalogue

_SMALL = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi "
    "chi psi omega"
)
GREEK = {
    *_SMALL.split(),
    *_SMALL.title().split(),
    "varepsilon",
    "vartheta",
    "varrho",
    "varphi",
    "varsigma",
    "ell",
}

_PLAIN = """exp log sin cos tan sinh cosh tanh sech erf erfc min max sign abs floor ceil asin acos atan
    asinh acosh atanh clip logit"""
STANDARD = {name: name for name in _PLAIN.split()} | {
    "ln": "log", "sgn": "sign", "clamp": "clip", "arcsin": "asin", "arccos": "acos", "arctan": "atan",
    "arsinh": "asinh", "arcsinh": "asinh", "arcosh": "acosh", "artanh": "atanh", "arctanh": "atanh",
}  # fmt: skip
INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")} | {"sigmoid": "logit"}
_WHEN_CALLED = {"sigma": "sigmoid", "Phi": "normal_cdf", "sigm": "sigmoid"} | {
    name: name for name in ("sqrt", "round", "pow", "expm1", "log1p")
}

_KEYWORDS = {
    r"\if": "if for when si wenn falls für если 如果 若 当",
    r"\otherwise": "otherwise else elsewhere elsewise other others sinon sonst иначе 否则 其他",
    r"\is": "is are denotes",
    r"\and": "and",
    r"\or": "or",
    r"\where": "where with 其中",
}
KEYWORDS = {word: keyword for keyword, words in _KEYWORDS.items() for word in words.split()}


def function(name: str) -> str | None:
    """The function of the formula language that the name means when it is called."""
    row = catalogue.lookup(name) if name[:1].isalpha() else None
    return _WHEN_CALLED.get(name) or STANDARD.get(name.lower()) or (row and row.name)
