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

-- The plan of a patched or windowed model. ledger/plans.py explains the columns.
alter table daybook.models
    add compiled_whole text,
    add compiled_incremental text,
    add script text,
    add why_whole text,
    add fallback text,
    add whole_select text,
    add stamps text[],
    add followed text[],
    add fixed text[];

alter table daybook.builds add warnings text[] not null default '{}';

drop function daybook.model_fingerprint;

create or replace function daybook.model_state(model text) returns text language sql stable as $$
    select coalesce((select state from daybook.models where name = model), 'rebuilt')
$$;

create or replace function daybook.record_rebuild(model text, built_from text) returns void language sql as $$
    delete from daybook.models where name = model;
    insert into daybook.models (name, fingerprint, state) values (model, built_from, 'rebuilt');
$$;

create function daybook.record_forms(model text, whole text, incremental text) returns void language sql as $$
    update daybook.models set compiled_whole = whole, compiled_incremental = incremental where name = model
$$;

create function daybook.patch_script(model text, built_from text) returns text language sql stable as $$
    select case
        when exists (select from unnest(followed) as parent where daybook.model_state(parent) = 'rebuilt') then fallback
        when exists (select from unnest(fixed) as parent where daybook.model_state(parent) <> 'published') then fallback
        else coalesce(script, fallback)
    end
    from daybook.models
    where name = model and fingerprint = built_from
$$;

-- The private tables that builds have made, so that those of deleted models can be dropped.
create table daybook.places (schema text, "table" text, primary key (schema, "table"));
insert into daybook.places select distinct value ->> 'schema', value ->> 'table' from daybook.builds, jsonb_each(models);

-- The files in the lake of each published and each stateful table.
create table daybook.copies (
    folder text primary key,
    files bigint[] not null,  -- the publications that wrote them, from the last whole one on
    definition jsonb not null,
    removed bigint not null  -- rows, since its last whole file
);

create function daybook.forget_copy() returns trigger language plpgsql security definer set search_path = '' as $$
begin
    delete from daybook.copies where folder = 'published/' || tg_table_schema || '.' || tg_table_name;
    return null;
end $$;
revoke all on function daybook.forget_copy from public;

-- The tables that Daybook has published, and may so change or drop. A model's description may replace their comment.
create table daybook.published_tables (relation regclass primary key);

create function daybook.adopt(published regclass) returns void language plpgsql as $$
begin
    insert into daybook.published_tables values (published);
    execute format(
        'create trigger forget_copy after insert or update or delete or truncate on %s execute function daybook.forget_copy()',
        published
    );
end $$;

select daybook.adopt(oid) from pg_class
where relnamespace = 'analytics'::regnamespace and obj_description(oid, 'pg_class') = 'Published by Daybook';

-- Each model that holds rows which raw cannot give back. ledger/stateful.py explains the columns.
create table daybook.stateful (
    schema text not null,
    "table" text not null,
    inputs text[] not null,
    logic text not null,
    days date[] not null,
    asked date[] not null,
    added date[] not null default '{}',
    is_suspect boolean not null,
    is_afresh boolean not null,
    primary key (schema, "table")
);
