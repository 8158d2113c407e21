"""Continuous unknowns as sums: parameters, counted constants and linked measurements."""
