"""One reader for each format that a history comes in."""
