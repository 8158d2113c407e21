"""Test a model against a table of cases, pair by pair.

The columns are put in an order with parents first. `predictions` says what the model expects of
each, given the earlier ones. If the model is right, what it leaves unexplained is unrelated to any
earlier column, and `statistics` tests that. `mending` adds arrows until no such relation is left.
"""
