-- The rows that were read for each of the latest complete days: all that its first run and the readings before that
-- brought, or if it has been read again, what the latest reading did.
select day, sum(source_rows)::bigint
from (
    select
        day,
        case when count(*) filter (where not is_open) = 1 then sum(source_rows)
        else (array_agg(source_rows + unchanged_rows order by observed_at desc))[1] end as source_rows
    from daybook.batches
    where source = {source} and day is not null
    group by path, day having not bool_and(is_open)
) as latest
group by day
order by day desc
limit {limit}
