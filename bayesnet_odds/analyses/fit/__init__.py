"""Learn tables from data."""
