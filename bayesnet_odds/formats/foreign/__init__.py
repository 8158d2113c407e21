"""Other tools' formats, one module each, and what their readers and writers share."""
