"""Memory around the clients of OpenAI and Anthropic. Neither package is imported here."""
