"""From files to validated, typed values."""
