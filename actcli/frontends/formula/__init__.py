"""The formula language: the builder of trees, the functions that they may call, and binding."""
