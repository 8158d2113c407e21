"""A file being edited, with undo. It prints nothing, and knows nothing of the web.

An edit changes a *document*: the file as nested dictionaries, lists and text. `splicing` then
carries the difference into the user's own text.
"""
