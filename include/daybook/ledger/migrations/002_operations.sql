-- One row for each thing that someone was told of. It stays open until its cause is gone.
create table daybook.incidents (
    incident_id bigint generated always as identity primary key,
    scope text not null,
    key text not null,
    day date,
    routes text[] not null,
    title text not null,
    body text not null,
    opened_at timestamptz not null default now(),
    closed_at timestamptz
);
create unique index on daybook.incidents (scope, key) where closed_at is null;

-- Messages wait here until their route has taken them.
create table daybook.outbox (
    message_id bigint generated always as identity primary key,
    route text not null,
    is_recovery boolean not null,
    title text not null,
    body text not null
);

-- How far each route has been told of publications.
create table daybook.deliveries (
    route text primary key,
    publication_id bigint not null
);

-- Each try of each task, for the health page.
create table daybook.attempts (
    dag_id text not null,
    run_id text not null,
    task_id text not null,
    days daterange,
    ended_at timestamptz not null default now(),
    seconds real not null,
    exit_code integer not null,
    summary text not null
);
create index on daybook.attempts (ended_at);
