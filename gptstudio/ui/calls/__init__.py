"""Views of calls and of their output, which may be of any length."""
