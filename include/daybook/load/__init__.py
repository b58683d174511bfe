"""Load: from the lake to raw."""
