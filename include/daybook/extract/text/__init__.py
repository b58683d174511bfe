"""Turns text, as people and APIs write it, into the declared types. It never guesses."""
