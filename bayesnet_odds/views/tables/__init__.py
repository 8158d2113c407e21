"""Results as sheets, and sheets as text, Markdown and HTML."""
