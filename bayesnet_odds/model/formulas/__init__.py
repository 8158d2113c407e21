"""Formulas over constants and parents. They are parsed and worked out on arrays, never executed."""
