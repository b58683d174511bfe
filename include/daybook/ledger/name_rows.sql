with given as (

    select to_jsonb(given.*) as _row, {day} as _day from ({rows}
    ) as given

),

digested as (select *, {digest} as _digest from given),

numbered as (

    select *, jsonb_build_object({key}) as _key, row_number() over (partition by _digest) as _copy from digested

)

select
    _key::text as key,
    jsonb_build_object(
        'model', {model}::text,
        'key', _key,
        'hint', {hint},
        'columns', {columns}::text[],
        'digest', _digest,
        'copy', _copy
    )::text as content,
    array[{values}]::text[] as values,
    count(*) over () as total,
    min(_day) over () as first_day,
    max(_day) over () as last_day
from numbered
where not ({is_let_through})
order by _key, _digest, _copy
limit {limit}
