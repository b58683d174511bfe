create schema if not exists {schema};

create table {raw} (
    {columns},
    _observed_at timestamptz not null,  -- when the source's snapshot was taken
    _load_id bigint not null,
    _day date,  -- of the lake object; null for a row that was read by key
    _deleted boolean not null,  -- a tombstone: the source no longer had this key
    _is_quarantined boolean not null default false,
    _decided_in bigint  -- the load that last changed _is_quarantined, or erased from it
)
