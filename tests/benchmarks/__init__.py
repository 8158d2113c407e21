"""Speed, side by side with other tools. Run a module with ``python -m``."""
