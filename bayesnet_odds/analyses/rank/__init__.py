"""Many hypotheses at once, best first."""
