-- The rows that the source held for each of the latest days, when that day was last read.
select day, sum(source_rows)::bigint
from (
    select distinct on (path) day, source_rows
    from daybook.batches
    where source = {source} and day is not null
    order by path, observed_at desc
) as latest
group by day
order by day desc
limit {limit}
