"""A source's log says which keys have changed. What their rows are now is read from the snapshot, like any other."""
