"""Files: one module for each format. `files` chooses among them by extension."""
