"""The warehouse's schemas, its raw tables, and who may read what."""
