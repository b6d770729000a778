"""Integer lookup tables, as TOSA's TABLE operator and TFLite read them."""
