-- A model patches from where it last stood, not from the last publication, so a day behind a shut gate costs a day.
-- Ticks put the models' builds in order. Each row of a change log has the tick of the patch that wrote it.
create sequence daybook.ticks;
delete from daybook.models;
alter table daybook.models
    add mark bigint not null,  -- the highest load that it has read
    add tick bigint not null,  -- of its latest build
    add changed_tick bigint not null,  -- of the latest that changed it
    add rebuilt_tick bigint not null;  -- of the latest that was whole

create function daybook.building_mark() returns bigint language sql stable as $$
    select mark from daybook.builds order by build_id desc limit 1
$$;

create or replace function daybook.record_rebuild(model text, built_from text) returns void language sql as $$
    delete from daybook.models where name = model;
    insert into daybook.models (name, fingerprint, state, mark, tick, changed_tick, rebuilt_tick)
    select model, built_from, 'rebuilt', daybook.building_mark(), tick, tick, tick from nextval('daybook.ticks') as tick;
$$;

-- The script reads these settings.
create function daybook.start_patch(model text) returns void language sql as $$
    select set_config('daybook.since_mark', mark::text, true), set_config('daybook.since_tick', tick::text, true)
    from daybook.models where name = model;
    update daybook.models
    set mark = daybook.building_mark(), tick = set_config('daybook.tick', nextval('daybook.ticks')::text, true)::bigint
    where name = model;
$$;

create or replace function daybook.record_patch(model text) returns void language sql as $$
    update daybook.models
    set changed_tick = tick, state = case state when 'published' then 'changed' else state end
    where name = model
$$;

create or replace function daybook.patch_script(model text, built_from text) returns text language sql stable as $$
    select case
        when followed <@ array(select name from daybook.models where rebuilt_tick < own.tick)
            and fixed <@ array(select name from daybook.models where changed_tick < own.tick)
        then coalesce(script, fallback)
        else fallback
    end
    from daybook.models as own
    where name = model and fingerprint = built_from
$$;

-- The files in ledger/ explain these columns.
alter table daybook.builds add failed_tests jsonb not null default '[]', add unbuilt text[] not null default '{}';

alter table daybook.findings add at text[] not null default '{}', add model text, add rows_of text;
update daybook.findings set rows_of = concat('raw_', source, '.', table_name);

alter table daybook.publications
    add behind jsonb not null default '{}',
    add restores bigint,
    add summary text not null default '';

create table daybook.kept_back (
    model text primary key,
    table_name text,
    since timestamptz not null,
    marks jsonb not null,
    causes text[] not null
);

alter table daybook.decisions
    drop constraint decisions_kind_check,
    add check (kind in ('accept', 'quarantine', 'approve', 'revoke', 'erase', 'rollback'));

-- The rest is what an analyst's preview may know of production. It holds no value of any row.
create table daybook.deployed (
    manifest bytea not null,
    ground jsonb not null,
    days daterange not null,
    marts text[] not null
);

create view daybook.decided_rows as
select kind, check_name, item - 'key' as item from daybook.in_force where source = 'models';

-- The comment on a table's versions is its key.
create view daybook.accepted_keys as
select source, table_name, check_name, md5(jsonb_object_agg(name, item -> name)::text) as key_digest
from daybook.in_force
cross join jsonb_array_elements_text((
    select obj_description(pg_class.oid, 'pg_class')::jsonb
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where nspname = 'versions_' || source and relname = table_name
)) as name
where kind in ('accept', 'approve')
group by source, table_name, check_name, item;
