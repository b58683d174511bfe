-- What an owner may have put in an erasure's way: the statement that lifts it, and the one that puts it back.
with tables as (
    select pg_class.*, nspname
    from pg_class
    join pg_namespace on pg_namespace.oid = relnamespace
    where (nspname, relname) in (select * from unnest({schemas}::name[], {tables}::name[]))
),

-- An analyst's trigger could keep the old row or refuse the update, and would run with the pipeline's rights.
reactions as (
    select tgrelid as table_oid, format('trigger %I', tgname) as reaction, tgenabled as firing
    from pg_trigger
    where not tgisinternal
    union all
    select ev_class, format('rule %I', rulename), ev_enabled
    from pg_rewrite
    where rulename <> '_RETURN'
)

select
    format('grant usage on schema %I to current_user; grant select, update on %s to current_user', nspname, oid::regclass),
    null
from tables
where not (
    has_schema_privilege(relnamespace, 'usage')
    and has_table_privilege(oid, 'select')
    and has_table_privilege(oid, 'update')
)
union all
select
    format('alter table %s no force row level security', oid::regclass),
    format('alter table %s force row level security', oid::regclass)
from tables
where relforcerowsecurity
union all
select
    format('alter table %s disable %s', oid::regclass, reaction),
    format('alter table %s enable %s %s', oid::regclass, case firing when 'A' then 'always' end, reaction)
from tables
join reactions on table_oid = oid
where relowner <> current_user::regrole and firing in ('O', 'A')
