"""Publish: from a build that passed the gate to `analytics`, in one transaction, and the events that tell of it."""
