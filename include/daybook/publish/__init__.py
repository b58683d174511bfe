"""Publish: from the candidate that passed the gate to `analytics`, in one transaction."""
