"""The release, for the package and for the foot of a report."""

__version__ = "0.1.0"
