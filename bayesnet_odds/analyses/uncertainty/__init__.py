"""Intervals for the weights, from how many observations each row rests on."""
