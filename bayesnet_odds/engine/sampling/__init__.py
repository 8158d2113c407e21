"""Random draws of a network's nodes, given any findings.

`simulator` draws exactly, with the help of `states` and `numbers`. `importance` weights its draws,
and so reaches networks that are too wide for that.
"""
