"""The Settings window, a module for each page."""
