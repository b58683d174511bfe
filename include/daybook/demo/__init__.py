"""The demo shop, and an example that fills it with real orders."""
