"""Removes one person's personal columns from everything that Daybook holds."""
