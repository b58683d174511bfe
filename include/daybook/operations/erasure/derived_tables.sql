select nspname, relname
from pg_class
join pg_namespace on pg_namespace.oid = relnamespace
where relkind::text = any({kinds}::text[])
    and relpersistence <> 't'
    and relispopulated
    and exists (select from pg_attribute where attrelid = pg_class.oid and attnum > 0 and not attisdropped)
    and (relowner = current_user::regrole or pg_has_role(relowner, to_regrole('analyst'), 'member'))
    and pg_has_role(relowner, 'usage')
    and nspname !~ '^(raw_|versions_|daybook$|pg_|information_schema$)'
order by 1, 2
