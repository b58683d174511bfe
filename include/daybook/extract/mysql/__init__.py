"""MySQL or MariaDB as a source. Each value is fetched as Postgres's text for it, which keeps it exact."""
