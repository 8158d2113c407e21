"""What some planned tests could show, under each hypothesis."""
