"""The MCP server, and the older import paths of `resonance.integrations`."""
