"""The rows of a table: reading each one, and finding the parents' states to which it applies."""
