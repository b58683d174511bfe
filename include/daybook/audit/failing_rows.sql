-- The rows that fail one expectation, less those that people have let through as they are now.
with failing as (

    select {key}, {day} as _failing_day, array[{values}]::text[] as _failing_values
    from ({unexpected}) as unexpected

),

described as (

    select
        to_jsonb(failing.*) - '_failing_day' - '_failing_values' as key,
        failing._failing_day as day,
        failing._failing_values as values,
        {content} as content
    from failing
    left join lateral {latest} as version on true

)

select
    key::text,
    coalesce(content, key)::text as content,
    described.values,
    count(*) over () as total,
    min(day) over () as first_day,
    max(day) over () as last_day
from described
where not exists (
    select from unnest({let_through}::jsonb[]) as decided (item)
    cross join jsonb_to_record(decided.item) as named({key_types})
    where to_jsonb(named.*) = described.key and described.content || decided.item = described.content
)
order by described.key
limit {limit}
