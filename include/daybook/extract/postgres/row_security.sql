-- Whether it is a view, and whether its own policies may hide a row from this role.
with policies as (

    select polpermissive, pg_get_expr(polqual, polrelid) = 'true' as shows_all
    from pg_policy
    where polrelid = {table}::regclass
        and polcmd in ('r', '*')
        and exists (select from unnest(polroles) as role where role = 0 or pg_has_role(role, 'usage'))

)

select
    relkind = 'v' as is_view,
    row_security_active(oid) and (
        not exists (select from policies where polpermissive and shows_all)
        or exists (select from policies where not polpermissive and not shows_all)
    ) as hides_rows
from pg_class
where oid = {table}::regclass
