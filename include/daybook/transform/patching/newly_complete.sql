select {key}
from unnest(daybook.complete_days({source}) - daybook.complete_days({source}, {since})) as _days
cross join lateral (
    select * from {input} where {key} >= coalesce(lower(_days), '-infinity') and {key} < upper(_days)
) as completed
