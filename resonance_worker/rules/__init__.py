"""The rules of memory, as pure functions and plain records."""
