-- Each analyst has a role of their own, which owns the schemas that it makes.
create or replace function daybook.create_own_schema(name text) returns void
language plpgsql security definer set search_path = '' as $$
begin
    if not pg_has_role(session_user, 'analyst', 'member') or not starts_with(name, session_user || '_') then
        raise 'Your schemas must be called %_<something>, and generate_schema_name gives %.', session_user, name;
    end if;
    execute format(
        'create schema if not exists %I authorization %I',
        name, case when pg_has_role(session_user, 'usage') then session_user else 'analyst' end
    );
end $$;

-- It keeps a person's values until their erasure is complete. They must not get into pg_stats from there.
alter table daybook.erasing alter column value set statistics 0;
