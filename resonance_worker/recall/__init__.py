"""What reads memories for a query: candidates and ranking."""
