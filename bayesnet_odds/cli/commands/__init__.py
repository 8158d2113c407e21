"""One module for each command, which holds a function of the same name."""

GROUPS = {
    "Weigh the evidence in a case": ("explain", "diagnose", "shapley", "decisive"),
    "See what the answer rests on": ("sensitivity", "compare", "occam"),
    "Find what is most probable": ("query", "rank", "explanations"),
    "Choose what to do next": ("next", "ask", "decide", "preassess"),
    "Build a model": ("example", "serve", "check", "draw", "convert", "schema"),
    "Work with a table of cases": ("learn", "fit", "audit", "validate", "score", "simulate"),
}
"""The commands by job, as ``--help`` lists them."""
