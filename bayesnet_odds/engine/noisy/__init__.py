"""Noisy nodes with many causes, at a cost that grows only with the findings that are present."""
