"""Finding the mistakes that the format passes over in silence. Nothing here runs a tool or fetches."""
