"""What to draw: each module turns a question into a description of a figure."""
