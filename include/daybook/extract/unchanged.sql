-- A row is unchanged if it is the latest version of its key, and also the latest that this day's object holds.
select
    coalesce(string_agg(case when _is_unchanged then '\x00' else '\x01' end::bytea, '' order by _place), '') as is_news,
    count(*) filter (where _is_unchanged) as rows,
    array[{sums}]::numeric[] as sums
from reading
cross join lateral (
    select
        (array_agg(is_same order by _observed_at desc))[1]
        and (array_agg(is_same order by _observed_at desc) filter (where _day = {day}))[1] as _is_unchanged
    from (
        select _observed_at, _day, row({own})::text collate "C" = row({read})::text as is_same
        from {versions} as own
        where {same_key}
    ) as compared
) as judged
