with pairs as (

    select
        {was_key} is null as is_added,
        {now_key} is null as is_removed,
        {was_key} is not null and {now_key} is not null as is_paired,
        array[{differs}]::boolean[] as differs,
        array[{numbers}]::numeric[] as numbers
    from {theirs} as was
    full join {mine} as now on {same_key}

)

select
    count(*) filter (where is_paired) as paired,
    count(*) filter (where is_added) as added,
    count(*) filter (where is_removed) as removed,
    count(*) filter (where is_paired and true = any(differs)) as changed,
    array[{counts}]::bigint[] as counts,
    array[{sums}]::numeric[] as sums
from pairs
