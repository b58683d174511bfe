create schema if not exists {schema};
create view {view} as select {columns} from {table};
comment on view {view} is {purpose};
grant usage on schema {schema} to analyst;
grant select on {view} to analyst
