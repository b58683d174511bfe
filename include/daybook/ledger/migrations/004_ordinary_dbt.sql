-- Raw tables become mirrors when they are next prepared, which needs their keys: see warehouse/raw.py.

-- A model is known by its schema and its table, because two may share an alias. One with no row here is built whole.
delete from daybook.models;
update daybook.builds
set models = (select jsonb_object_agg(value ->> 'schema' || '.' || key, value) from jsonb_each(models))
where models <> '{}';

do $$
declare
    log regclass;
begin
    for log in select oid from pg_class where relnamespace = 'changes'::regnamespace and relkind = 'r' loop
        execute format('drop table %s', log);
    end loop;
end $$;

-- The plan of a model that reads through touched(). It has either a script, or a reason to have none.
alter table daybook.models
    add script text,
    add why_whole text,
    add whole_select text,
    add followed text[],  -- the models whose change logs the script reads
    add fixed text[];  -- the models that must be as they were published

alter table daybook.builds add warnings text[] not null default '{}';

drop function daybook.model_fingerprint;

create or replace function daybook.model_state(model text) returns text language sql stable as $$
    select coalesce((select state from daybook.models where name = model), 'rebuilt')
$$;

create or replace function daybook.record_rebuild(model text, built_from text) returns void language sql as $$
    delete from daybook.models where name = model;
    insert into daybook.models (name, fingerprint, state) values (model, built_from, 'rebuilt');
$$;

create function daybook.patch_script(model text, built_from text) returns text language sql stable as $$
    select script from daybook.models
    where name = model
        and fingerprint = built_from
        and not exists (select from unnest(followed) as parent where daybook.model_state(parent) = 'rebuilt')
        and not exists (select from unnest(fixed) as parent where daybook.model_state(parent) <> 'published')
$$;

-- The tables that Daybook has published, and may so change or drop. A model's description may replace their comment.
create table daybook.published_tables (relation regclass primary key);
insert into daybook.published_tables
select oid from pg_class
where relnamespace = 'analytics'::regnamespace and obj_description(oid, 'pg_class') = 'Published by Daybook';

-- Each model that holds rows which raw cannot give back. Its row stays when the model is deleted, as its table does.
create table daybook.stateful (
    schema text not null,
    table_name text not null,
    sources text[] not null,  -- the raw tables that it descends from
    logic text not null,  -- a checksum of the SQL that wrote its oldest rows
    is_in_lake boolean not null default false,
    primary key (schema, table_name)
);
