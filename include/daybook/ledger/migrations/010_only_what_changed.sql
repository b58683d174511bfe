-- Rows that a reading found as raw had them, and so did not land again.
alter table daybook.batches add unchanged_rows bigint not null default 0;

-- ledger/extracts.py and ledger/nodes.py explain these two.
create table daybook.extracts (
    extract_id integer primary key generated always as identity (cycle),
    source text not null,
    first_day date not null
);
insert into daybook.extracts (source, first_day) select distinct source, date '0001-01-01' from daybook.batches;

create table daybook.nodes (node_id text primary key, has_passed boolean not null, is_steady boolean);
