-- How many published rows are now deleted, by the snapshot that first missed them. Approved snapshots are left out.
with deleted as (

    select {key}, to_jsonb(min(_observed_at)) as _first_missed
    from only {versions}
    where _deleted and _load_id > {published} and _load_id <= {mark}
    group by {key}

)

select _first_missed::text, count(*)
from deleted
cross join lateral {now} as now
cross join lateral {before} as before
where now._deleted and not before._deleted and _first_missed <> all({approved}::jsonb[])
group by _first_missed
