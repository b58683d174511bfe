select theirs._day, (select to_jsonb(keys)::text from (select {their_key}) as keys)
from theirs
cross join lateral (
    select
        (array_agg(is_same order by _observed_at desc))[1] as is_current,
        bool_or(is_same and _day = theirs._day) as is_in_day
    from (
        select _observed_at, _day, not _deleted and {hash} = theirs._hash as is_same
        from (select {columns}, _observed_at, _day, _deleted from {versions} as own where ({own_key}) = ({their_key})) as typed
    ) as judged
) as ours
where is_current is not true or (theirs._day = any({ending}::date[]) and is_in_day is not true)

union all

select null, (select to_jsonb(keys)::text from (select {own_key}) as keys)
from {raw} as own
where own._day = any({days}::date[])
    and own._load_id >= {first_load}
    and not exists (select from theirs where ({own_key}) = ({their_key}))
