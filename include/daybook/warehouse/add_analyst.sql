create role {name} in role analyst;
-- So that a build can end a session that stands in its way, and an erasure reaches their tables.
grant {name} to pipeline;
create schema {name} authorization {name}
