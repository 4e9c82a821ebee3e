"""Checks in the window: running them in the background, and the Problems pane."""
