"""A function is one formula: a tree, and the interpreters of that tree."""
