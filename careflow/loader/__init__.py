"""Files to one event table, and that table to the graph."""
