-- Run by a superuser in the warehouse. Only the pipeline can write to production.
revoke all on schema public from public;
grant connect on database {database} to reader;
grant connect, temporary on database {database} to analyst;
create schema if not exists analyst authorization analyst;

alter default privileges for role pipeline grant usage on schemas to analyst;
alter default privileges for role pipeline grant select on tables to analyst
