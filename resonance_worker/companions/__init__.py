"""Task-shaped classes over any memory: typed memories, a file on each user, and a chat agent."""
