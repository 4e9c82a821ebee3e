"""Completion, hover help, going to definitions and usages, renaming, and the Graph pane."""
