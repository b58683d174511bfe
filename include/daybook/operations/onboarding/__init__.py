"""`daybook source add`: from a database's catalog to a working source."""
