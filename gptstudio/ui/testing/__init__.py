"""Saved runs in the window: saving one, and running them as tests."""
