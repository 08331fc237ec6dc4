"""The journal, the graph and the vector index. Each adapter owns its queries."""
