"""Extract: from a source to the lake."""
