"""The MCP server, and the adapters that `resonance.integrations` exports.

Programs import `langgraph` and `openai_agents` from here too, so those paths stay, and load no database.
"""
