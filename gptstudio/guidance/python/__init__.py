"""Completion and definitions in a tool's Python, by jedi. None of it is run."""
