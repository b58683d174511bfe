"""Reports on the published tables."""
