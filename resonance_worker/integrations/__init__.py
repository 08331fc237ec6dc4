"""Ways in for MCP clients and agent frameworks. Each module needs the extra of its own name."""
