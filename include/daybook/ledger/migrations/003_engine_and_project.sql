alter table daybook.builds drop project;
alter table daybook.builds rename code to logic;  -- a checksum of the dbt project

-- A task that follows publications keeps its place in daybook.deliveries, as an event route does.
alter table daybook.publications drop reported_at;

-- Any DAG can now have incidents, also one that is called like one of these scopes.
update daybook.incidents set scope = 'dag ' || scope
where scope not in ('checks', 'events', 'holds', 'warehouse', 'watchdog');

-- An audit that was killed may have left these. They now have a schema of their own.
drop view if exists daybook.audited_rows;
drop table if exists daybook.changed_rows;

-- The rest is what dbt's macros ask of the ledger, each in the model's own transaction.

-- dbt can outlive the task that held the lock. The next holder bumps the epoch, which waits for this model to end.
create function daybook.require_lock(build_id bigint) returns void language plpgsql as $$
begin
    perform from daybook.epoch where epoch = build_id for share;
    if not found then
        raise 'This build has lost the lock, or never had it. Only `daybook run` builds production.';
    end if;
end $$;

create function daybook.model_state(model text) returns text language sql stable as $$
    select state from daybook.models where name = model
$$;

create function daybook.model_fingerprint(model text) returns text language sql stable as $$
    select fingerprint from daybook.models where name = model
$$;

create function daybook.record_rebuild(model text, built_from text) returns void language sql as $$
    insert into daybook.models values (model, built_from, 'rebuilt')
    on conflict (name) do update set fingerprint = excluded.fingerprint, state = excluded.state
$$;

create function daybook.record_patch(model text) returns void language sql as $$
    update daybook.models set state = 'changed' where name = model and state = 'published'
$$;
