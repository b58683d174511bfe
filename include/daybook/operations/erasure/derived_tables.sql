select nspname, relname
from pg_class
join pg_namespace on pg_namespace.oid = relnamespace
where relkind = 'r'
    and relpersistence <> 't'
    and relnatts > 0
    and relowner = current_user::regrole
    and nspname !~ '^(raw_|versions_|daybook$|pg_|information_schema$)'
order by 1, 2
