"""Reads files as people really save them, into declared columns and types. It never guesses."""
