"""The lake: every row version that was ever read, and every decision and publication, in S3."""
