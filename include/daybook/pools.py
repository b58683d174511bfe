"""The Airflow pools that tasks run in."""

SOURCE_READS = "source_reads"
WAREHOUSE = "warehouse"

POOLS = {
    SOURCE_READS: (2, "Tasks that read a source database."),
    WAREHOUSE: (1, "Tasks that take the warehouse's lock. One slot keeps those that would wait off the workers."),
}
