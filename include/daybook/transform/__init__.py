"""Transform: from raw to the models, by dbt."""
