"""Making and maintaining registries from the window."""
