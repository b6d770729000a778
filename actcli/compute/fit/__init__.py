"""Fitting: the constants that make an approximation's largest error least."""
