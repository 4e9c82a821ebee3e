"""History in the window: finding a past run, reading it, and running it again."""
