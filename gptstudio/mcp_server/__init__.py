"""Tools served over MCP. The SDK is slow to load, so the command line imports `server` and `http` late."""
