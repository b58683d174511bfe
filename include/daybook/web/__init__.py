"""Pages: self-contained HTML, with no script and nothing fetched from anywhere."""
