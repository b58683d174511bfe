create schema "Sales Dept";
create type mood as enum ('calm', 'on edge');
create domain cents as numeric(12, 2) check (value >= 0);

create table "Sales Dept"."Order Lines" (
    "Tenant" text, "select" uuid, "Unit {{ Price }} 100%" cents, "Modified On" timestamp, "Created" date,
    primary key ("Tenant", "select")
);
insert into "Sales Dept"."Order Lines" values
    ('o''brien, "ltd"', gen_random_uuid(), 1.5, '2026-03-02 08:59:59', '2026-03-01'),
    ('b', gen_random_uuid(), 2, '2026-03-02 09:00:00', '2026-03-02');

create table everything (
    id integer primary key, exact numeric, fixed numeric(10, 2), huge numeric(60, 10), single real, double double precision,
    price money, moment timestamptz, day date, period interval, document jsonb, loose json, feeling mood, feelings mood[],
    grid integer[], labels varchar(9)[], bytes bytea, words tsvector, code char(4), clock time, address inet,
    span int4range, flags bit(3), small smallint, is_on boolean, updated_at timestamptz
);
insert into everything values
    (1, 1e-40, 'NaN', 1e45, 0.1, 'NaN', 12.34, 'infinity', '-infinity', '1 mon -2 days 00:00:03.5', '{"a": [1.10, null]}',
     '{"b" : 1, "b": 2}', 'on edge', '{calm}', '{{1,2},{3,NULL}}', '{"a,b",""}', '\x00ff', 'fat:2 cat:1', 'ab', '24:00',
     '10.0.0.1/8', '[1,5)', '101', -32768, true, '2026-03-01 12:00Z'),
    (2, 'Infinity', -0.01, -1.5, '-Infinity', 1e308, -0.01, '2026-03-01 00:00:00.000001Z', '0044-03-15 BC', '0', 'null',
     '""', 'calm', '{}', '[0:1]={7,8}', null, '', '', '', '00:00', '::1', 'empty', '000', 0, false, '2026-03-02 12:00Z');
insert into everything (id, fixed, moment, day, updated_at) values (3, 1, '1969-12-31 23:59:59.5Z', '1999-12-31', '2026-03-03 12:00Z');

create table visits (id bigint, created_at timestamptz, primary key (id, created_at)) partition by range (created_at);
create table visits_early partition of visits for values from (minvalue) to ('2026-03-02');
create table visits_late partition of visits default;
insert into visits values (1, '2026-03-01 12:00Z'), (2, '2026-03-02 12:00Z');

create table users (login text not null unique, name text, "emailAddress" text, password_hash text, api_token text, visits integer);
insert into users values ('u1', 'User 1', 'u1@example.com', 'hunter2', 't0k3n', 1), ('u2', null, null, 'x', 'y', 2);

create table audit_log (happened_at timestamptz, what text);
