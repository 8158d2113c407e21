"""Our own format, in YAML and JSON."""
