"""Daybook's dbt macros. They are versioned with the engine, and reach a project through its `macro-paths`."""

from pathlib import Path

MACROS = Path(__file__).with_name("macros")
