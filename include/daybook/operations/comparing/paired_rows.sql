with pairs as (

    select
        was._is_there is null as is_added,
        now._is_there is null as is_removed,
        was._is_there and now._is_there as is_paired,
        array[{differs}]::boolean[] as differs
    from (select *, true as _is_there from {was} as side) as was
    full join (select *, true as _is_there from {now} as side) as now on ({was_key}) = ({now_key})

)

select
    count(*) filter (where is_paired) as paired,
    count(*) filter (where is_added) as added,
    count(*) filter (where is_removed) as removed,
    count(*) filter (where is_paired and true = any(differs)) as changed,
    array[{counts}]::bigint[] as counts
from pairs
