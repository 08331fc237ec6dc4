"""The Kuzu graph and the Chroma vectors. Both are rebuilt from the journal."""
