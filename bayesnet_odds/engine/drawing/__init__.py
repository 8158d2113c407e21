"""Exact draws of every node of a network, given any findings."""
