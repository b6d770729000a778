"""One module per question. Nothing here reads or writes a file."""
