"""Tools served over MCP. Only `server` imports the SDK, which is slow to load."""
