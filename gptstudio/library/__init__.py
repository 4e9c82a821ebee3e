"""Tools on disk: reading them, listing them and following their references. It never fetches or runs."""
