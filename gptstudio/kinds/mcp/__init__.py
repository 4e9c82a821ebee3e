"""Connections to the MCP servers of `#!mcp` blocks. `servers` and `connecting` load the slow SDK only on first use."""
