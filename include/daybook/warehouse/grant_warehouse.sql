-- Run by an administrator in the warehouse, which the role pipeline owns. Only the pipeline can write to production.
do $$ begin
    execute format('grant connect on database %I to reader', current_database());
    execute format('grant connect, temporary on database %I to analyst', current_database());
end $$;
revoke all on schema public from public;
create schema if not exists analyst authorization analyst;
-- So that a build can end an analyst's session that stands in its way.
grant analyst to pipeline;

alter default privileges for role pipeline grant usage on schemas to analyst;
alter default privileges for role pipeline grant select on tables to analyst
