"""Sizes past which input is refused. docs/files.md lists them. Those of one language are in its reader."""

FORMULA_LENGTH = 100_000
FORMULA_DEPTH = 200
SOURCE_LENGTH = 1_000_000  # characters of pasted code or of a source file
FORMULA_STEPS = 100_000  # with temporaries and calls written out
CONSTANT_DIGITS = 10_000  # a constant lies within 10 to the power of plus or minus this
NESTING = 50
CELL_LENGTH = 131_072  # characters in a text table; the csv module sets this
ALIAS_VALUES = 5_000_000
UNPACKED_BYTES = 200_000_000  # of gzip, which may pass this or the ratio, but not both
UNPACKED_RATIO = 100
SAVED_OBJECT_BYTES = 20_000_000  # the pickle in a file from torch.save
SAVED_ENTRIES = 100_000
REPEATED_VALUES = 100_000_000  # by a stride of 0 or shared storage, beyond twice the file's size
POINTS = 1_000_000_000
PLOT_POINTS = 1_000_000
SWEEP = 1_000
PANELS = 200
PIXELS = 100_000_000
