-- Run by an administrator in the warehouse, which the role pipeline owns. Only the pipeline can write to production.
do $$ begin
    execute format('grant connect on database %I to reader', current_database());
    execute format('grant connect, temporary on database %I to analyst', current_database());

    revoke all on schema public from public;
    -- Before Postgres 15 only a superuser can do that. A function that anyone has put there must not run as the pipeline.
    if has_schema_privilege('reader', 'public', 'create') then
        execute format('alter role pipeline in database %I set search_path = pg_catalog', current_database());
    end if;
end $$;

-- So that a build can end an analyst's session that stands in its way.
grant analyst to pipeline;
create schema if not exists analyst authorization analyst;

alter default privileges for role pipeline grant usage on schemas to analyst;
alter default privileges for role pipeline grant select on tables to analyst
