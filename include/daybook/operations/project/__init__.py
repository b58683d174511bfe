"""The project's own files: making them, upgrading them, and taking the demo out."""
