"""What users describe: nodes, networks, events and cases. Nothing here does inference."""
