"""The SQLite file that is the truth about an agent, and the queries on it."""
