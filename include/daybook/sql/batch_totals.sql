-- Each day's latest unpublished batch, as the source, the lake and raw count it. A whole batch supersedes a short one.
with latest as (

    select distinct on (day)
        day,
        observed_at,
        sum(source_rows) as source_rows,
        sum(lake_rows) as lake_rows,
        array_agg(source_sums) as source_sums
    from daybook.batches
    where source = {source} and table_name = {table} and load_id > {published} and load_id <= {mark}
    group by day, observed_at
    order by day, observed_at desc

),

in_raw as (

    select _day, _observed_at, count(*) as raw_rows, array[{sums}]::numeric[] as sums
    from {raw}
    where _load_id > {published} and _load_id <= {mark}
    group by _day, _observed_at

)

select
    day,
    source_rows,
    lake_rows,
    coalesce(raw_rows, 0) as raw_rows,
    (
        select string_agg(format('%s sums to %s at the source and %s in raw', name, theirs, coalesce(ours, 0)), '; ')
        from unnest({columns}::text[], in_raw.sums) as money (name, ours)
        cross join lateral (select sum((each ->> name)::numeric) as theirs from unnest(source_sums) as each) as source
        where theirs <> coalesce(ours, 0)
    ) as differences
from latest
left join in_raw on _observed_at = observed_at and coalesce(_day, 'infinity') = coalesce(day, 'infinity')
order by day
