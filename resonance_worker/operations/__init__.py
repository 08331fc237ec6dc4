"""Everything that can be asked of an agent, in one table that HTTP, Python and the command line share."""
