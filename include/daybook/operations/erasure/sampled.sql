select distinct schemaname, tablename
from pg_stats
where concat(most_common_vals, histogram_bounds, most_common_elems) ~* {pattern}
    and schemaname not in ('pg_catalog', 'information_schema')
