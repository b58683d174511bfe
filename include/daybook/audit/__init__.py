"""Audit: the gate between the private candidate and readers. It judges all that is built and not yet published."""
