"""Drawings of a network, laid out by Graphviz."""
