-- An index does not cover the tables that inherit from its own, but it does cover partitions.
select
    (relkind = 'p' or not exists (select from pg_inherits where inhparent = pg_class.oid))
    and not exists (
        select from pg_attribute where attrelid = pg_class.oid and attname = any({key}::text[]) and not attnotnull
    )
    and exists (
        select from pg_index
        where indrelid = pg_class.oid and indisunique and indisvalid and indpred is null and indexprs is null
            and not exists (
                select from pg_attribute
                where attrelid = indrelid and attnum = any(indkey[:indnkeyatts - 1]) and attname <> all({key}::text[])
            )
    )
from pg_class
where oid = {table}::regclass
