-- Postgres notes what a view uses, but for what is part of Postgres itself.
create temp view judged as select from (
{select}
) as judged;

select coalesce(found.schema || '.' || coalesce(relname, proname), found.identity)
from pg_rewrite
join pg_depend on (classid, objid) = ('pg_rewrite'::regclass, pg_rewrite.oid) and refobjid <> ev_class
cross join pg_identify_object(refclassid, refobjid, 0) as found
left join pg_class on (refclassid, refobjid) = ('pg_class'::regclass, pg_class.oid)
left join pg_proc on (refclassid, refobjid) = ('pg_proc'::regclass, pg_proc.oid)
where ev_class = 'pg_temp.judged'::regclass
