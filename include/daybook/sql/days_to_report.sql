-- Every published day from the earliest one that an unreported publication changed.
with publications as (

    select * from daybook.publications where publication_id <= {publication_id}

),

earliest_change as (

    select min(day) as day from publications, unnest(days) as day where reported_at is null

)

select distinct day
from daybook.batches
where source = 'shop' and load_id <= (select max(mark) from publications) and day >= (select day from earliest_change)
order by day
