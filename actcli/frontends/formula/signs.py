from actcli.formula.tree import RELATIONS as TRUTHS  # noqa: F401
