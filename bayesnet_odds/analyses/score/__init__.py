"""Weigh a whole table of cases."""
