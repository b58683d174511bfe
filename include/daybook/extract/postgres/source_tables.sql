-- Each table and view that the role can read, with its best key. A partitioned table is read through its parent alone.
select
    nspname as schema,
    relname as name,
    (
        select array(
            select attname::text
            from unnest(indkey[:indnkeyatts - 1]) with ordinality as key (attnum, position)
            join pg_attribute on attrelid = indrelid and pg_attribute.attnum = key.attnum
            order by position
        )
        from pg_index
        where indrelid = pg_class.oid and indisunique and indisvalid and indpred is null and indexprs is null
            and not exists (
                select from pg_attribute
                where attrelid = indrelid and attnum = any(indkey[:indnkeyatts - 1]) and not attnotnull and relkind <> 'm'
            )
        order by indisprimary desc, indnkeyatts, indexrelid
        limit 1
    ) as key,
    array(
        select attname::text from pg_attribute
        where attrelid = pg_class.oid and attnum > 0 and not attisdropped
            and has_column_privilege(attrelid, attnum, 'select')
    ) as readable,
    -- The columns that an index starts with: one of the table's own, or one on its partitions.
    array(
        select attname::text
        from pg_index
        join pg_attribute on attrelid = indrelid and attnum = indkey[0]
        where indpred is null and (indrelid = pg_class.oid or indrelid in (select relid from pg_partition_tree(pg_class.oid)))
    ) as indexed,
    has_table_privilege(pg_class.oid, 'insert, update, delete, truncate') as is_writable,
    relkind in ('v', 'm') as is_view
from pg_class
join pg_namespace on pg_namespace.oid = relnamespace
where
    (relkind in ('r', 'p', 'v') or (relkind = 'm' and relispopulated))
    and not relispartition
    and nspname !~ '^(pg_|information_schema$)'
    and has_schema_privilege(relnamespace, 'usage')
    and has_any_column_privilege(pg_class.oid, 'select')
    and not exists (select from pg_depend where objid = pg_class.oid and classid = 'pg_class'::regclass and deptype = 'e')
order by nspname <> 'public', 1, 2
