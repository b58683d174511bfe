"""Alerts: one message an incident and one on recovery, always kept in the ledger."""
