delete from daybook.objects where path in (select path from daybook.batches where source = {source});
delete from daybook.batches where source = {source};
delete from daybook.landings where source = {source};
delete from daybook.extracts where source = {source};
delete from daybook.slots where source = {source};
delete from daybook.findings
where source = {source} or exists (select from unnest(at) as place where split_part(place, '.', 2) = any({tables}::text[]));
delete from daybook.kept_back where split_part(model, '.', 2) = any({tables}::text[]);
delete from daybook.decided where decision_id in (select decision_id from daybook.decisions where source = {source});
delete from daybook.decisions where source = {source};

with gone as (delete from daybook.holds where source = {source} returning hold_id)
delete from daybook.incidents using gone
where (scope, key) in (('holds', hold_id::text), ('watchdog', 'hold ' || hold_id));

delete from daybook.models where split_part(name, '.', 2) = any({tables}::text[]);
delete from daybook.nodes;
delete from daybook.places where "table" = any({tables}::text[]);
update daybook.builds
set error = null, models = (
    select coalesce(jsonb_object_agg(key, value), jsonb_build_object()) from jsonb_each(models)
    where value ->> 'table' <> all({tables}::text[])
);
delete from daybook.deployed;
update daybook.publications set summary = '' where tables && {tables}::text[];
update daybook.publications
set behind = behind - {source}, tables = array(select name from unnest(tables) as name where name <> all({tables}::text[]));
update daybook.publications set days = array[]::date[], summary = '' where cardinality(tables) = 0
