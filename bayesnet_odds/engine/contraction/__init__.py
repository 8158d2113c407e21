"""Potentials and their products, safe from underflow."""
