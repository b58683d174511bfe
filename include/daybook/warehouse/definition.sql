select
    nspname as schema,
    relname as table,
    attributes.*,
    array(
        select attname::text
        from pg_constraint
        cross join unnest(conkey) with ordinality as key (attnum, position)
        join pg_attribute on attrelid = conrelid and pg_attribute.attnum = key.attnum
        where conrelid = own.oid and contype = 'p'
        order by position
    ) as key,
    (
        select coalesce(
            json_object_agg(substring(pg_get_indexdef(indexrelid) from 'USING .*'), indisunique order by indisunique),
            json_build_object()
        )
        from pg_index
        join pg_class as index on index.oid = indexrelid
        where indrelid = own.oid and not indisprimary and starts_with(index.relname, {index_prefix})
    ) as indexes,
    array(
        select distinct case grantee when 0 then 'public' else pg_get_userbyid(grantee)::text end
        from aclexplode(relacl)
        where grantee <> relowner and privilege_type = 'SELECT'
        order by 1
    ) as readers,
    obj_description(own.oid, 'pg_class') as comment
from pg_class as own
join pg_namespace on pg_namespace.oid = relnamespace
cross join lateral (
    select
        array_agg(attname::text order by attnum) as columns,
        array_agg(format_type(atttypid, atttypmod) order by attnum) as types,
        array_agg(col_description(attrelid, attnum) order by attnum) as column_comments,
        array_remove(array_agg(case when attnotnull then attname::text end order by attnum), null) as not_null
    from pg_attribute
    where attrelid = own.oid and attnum > 0 and not attisdropped
) as attributes
where own.oid in (select to_regclass(name) from unnest({tables}::text[]) as name)
