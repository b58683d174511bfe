"""Audit: checks all that is built and not yet published. It returns findings, and sends and renders nothing."""
