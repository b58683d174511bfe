"""Daybook beside its peers, on the same data and the same machine. docs/performance.md gives the method."""
