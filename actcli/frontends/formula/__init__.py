"""The formula language: its functions, the catalogue, and the step from a front end to a tree."""
