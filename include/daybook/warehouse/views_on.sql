-- The views that read any of these tables.
select distinct nspname as schema, relname as name, relkind = 'm' as is_materialized
from pg_depend
join pg_rewrite on pg_rewrite.oid = objid
join pg_class on pg_class.oid = ev_class
join pg_namespace on pg_namespace.oid = relnamespace
where classid = 'pg_rewrite'::regclass and refobjid = any({tables}::regclass[]) and relkind in ('v', 'm')
