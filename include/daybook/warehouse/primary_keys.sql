-- Each table of a schema that has a primary key.
select
    relname as name,
    array_agg(attname::text order by position) as key
from pg_class
join pg_namespace on pg_namespace.oid = relnamespace
join pg_constraint on conrelid = pg_class.oid and contype = 'p'
cross join unnest(conkey) with ordinality as key (attnum, position)
join pg_attribute on attrelid = pg_class.oid and pg_attribute.attnum = key.attnum
where nspname = {schema}
group by pg_class.oid, relname
