"""Past runs, kept in SQLite with no secret in them."""
