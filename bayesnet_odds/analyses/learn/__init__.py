"""Learn a whole network from a table: its kinds of node, its arrows and its numbers."""
