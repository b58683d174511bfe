"""Files that are dropped into S3, as a source."""
