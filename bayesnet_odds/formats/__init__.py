"""Files: one module for each format. `registry` chooses among them by extension."""
