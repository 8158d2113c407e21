"""One module for each question, all arithmetic on what the engine returns."""
