-- Selecting from this table gives every version: its own rows, and those of the raw table, which inherits from it.
create schema if not exists {schema};
create table {versions} (like {raw} including defaults);
alter table {raw} inherit {versions}
