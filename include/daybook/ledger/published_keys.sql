select
    nspname as schema,
    relname as name,
    array(
        select attname::text
        from pg_constraint
        cross join unnest(conkey) with ordinality as key (attnum, position)
        join pg_attribute on attrelid = conrelid and pg_attribute.attnum = key.attnum
        where conrelid = relation and contype = 'p'
        order by position
    ) as key
from daybook.published_tables
join pg_class on pg_class.oid = relation
join pg_namespace on pg_namespace.oid = relnamespace
