"""All that is particular to notes: rows, statements, writes, search and summaries."""
