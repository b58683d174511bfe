select array_agg(attname::text order by position)
from pg_constraint
cross join unnest(conkey) with ordinality as key (attnum, position)
join pg_attribute on attrelid = conrelid and pg_attribute.attnum = key.attnum
where conrelid = to_regclass({relation}) and contype = 'p'
