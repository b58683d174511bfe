-- With no key, a row is paired only with one that is the same in every column.
with alike as (

    select count(*) filter (where side = 0) as before, count(*) filter (where side = 1) as after
    from (
        select row({was_key})::text as image, 0 as side from {was} as was
        union all
        select row({now_key})::text, 1 from {now} as now
    ) as both_sides
    group by image

)

select
    coalesce(sum(least(before, after)), 0)::bigint as paired,
    coalesce(sum(greatest(after - before, 0)), 0)::bigint as added,
    coalesce(sum(greatest(before - after, 0)), 0)::bigint as removed,
    0 as changed,
    array[]::bigint[] as counts
from alike
