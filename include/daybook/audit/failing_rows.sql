-- The rows that fail one expectation, less those that people have let through as they are now.
with failing as (

    select {key}, {day} as _failing_day
    from {rows}
    where ({key}) in (select {key} from ({unexpected}) as unexpected)

),

described as (

    select
        to_jsonb(failing.*) - '_failing_day' as key,
        failing._failing_day as day,
        {content} as content
    from failing
    left join lateral {latest} as version on true

)

select
    key::text,
    coalesce(content, key)::text as content,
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
