"""Pictures and documents: each runs the analyses that it needs, and hands them to a view."""
