"""What every kind of database shares: days by cursors, one snapshot for all tables, and comparison with raw."""
