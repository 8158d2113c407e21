"""Templates: parts of a network that are written once, and used or repeated many times."""
