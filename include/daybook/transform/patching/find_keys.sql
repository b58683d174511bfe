-- The keys go to a table, not a subquery: knowing how few there are, Postgres looks them up instead of scanning.
set enable_seqscan = off;
create temp table _touched on commit drop as select distinct * from ({changed}) as changed
