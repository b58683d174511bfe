-- Raw's own count and sums for each reading that is not yet published.
select _day as day, _observed_at as observed_at, count(*) as raw_rows, array[{sums}]::numeric[] as sums
from {versions}
where _load_id > {published} and _load_id <= {mark}
group by _day, _observed_at
