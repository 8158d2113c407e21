"""What inference may use: memory, time and cores."""
