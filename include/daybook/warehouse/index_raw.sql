create index on {raw} ({key});

-- Rows are appended in this order, so a few block ranges find a load or a day at almost no cost to the load.
create index on {raw} using brin (_load_id, _day, _decided_in) with (pages_per_range = 32)
