"""What reads an agent's stores for a query: candidates, ranking, context."""
