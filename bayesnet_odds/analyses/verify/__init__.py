"""Check a total against a second engine."""
