"""The MCP server: `server` declares the tools, and `tools` and `history` do their work."""
