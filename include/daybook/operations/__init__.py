"""What is done around the stages: the gate, decisions, status, alerts, restore, erasure, and the project's files."""
