"""What to observe next: what each candidate could tell, and what that is worth."""
