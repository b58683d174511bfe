"""How two forms of a table differ, and what a change to the dbt project would do to readers' tables."""
