select relname, array_agg(attname::text order by position)
from pg_class
join pg_constraint on conrelid = pg_class.oid and contype = 'p'
cross join unnest(conkey) with ordinality as key (attnum, position)
join pg_attribute using (attnum)
where
    attrelid = pg_class.oid
    and relnamespace = 'analytics'::regnamespace
    and obj_description(pg_class.oid, 'pg_class') = 'Published by Daybook'
group by relname
