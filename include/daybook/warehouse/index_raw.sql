create index on {relation} ({key});

-- Rows are mostly appended in this order, so a few block ranges find a load at almost no cost to the load.
create index on {relation} using brin (_load_id, _decided_in) with (pages_per_range = 32)
