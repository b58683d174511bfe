-- The seconds of work in each of the latest runs of a single day.
select lower(days), sum(seconds)
from daybook.attempts
where dag_id = {dag} and upper(days) - lower(days) = 1
group by run_id, days
order by max(ended_at) desc
limit {limit}
