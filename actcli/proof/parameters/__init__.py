"""The values of a parameter for which a function never falls. docs/solving.md describes the method.

`separation` writes the function as P + t*Q, `weights` and `windows` find the conditions on that form, and
`solution` turns them into values of the parameter.
"""
