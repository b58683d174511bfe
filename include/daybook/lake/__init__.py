"""The lake: every row version that was ever read, as Parquet in S3, and where each thing lives there."""
