create table if not exists customers (
    customer_id bigint primary key,
    email text,
    full_name text,
    segment text,
    created_at timestamptz not null,
    updated_at timestamptz
);

create table if not exists products (
    product_id bigint primary key,
    sku text not null,
    name text,
    category text,
    created_at timestamptz not null,
    updated_at timestamptz
);

create table if not exists orders (
    order_id bigint primary key,
    customer_id bigint,
    status text not null,
    region text,
    currency text not null,
    amount numeric(18, 4) not null,
    created_at timestamptz not null,
    updated_at timestamptz
);

create table if not exists order_items (
    order_item_id bigint primary key,
    order_id bigint not null,
    product_id bigint not null,
    quantity integer not null,
    unit_price numeric(18, 4) not null,
    created_at timestamptz not null,
    updated_at timestamptz
);

create table if not exists payments (
    payment_id bigint primary key,
    order_id bigint not null,
    method text not null,
    amount numeric(18, 4) not null,
    created_at timestamptz not null,
    updated_at timestamptz
);

create schema if not exists demo;

-- One row, once the generator has taken over the shop.
create table if not exists demo.calendar (
    opened_on date not null,
    traded_until date not null,
    orders_a_day integer not null,
    seed integer not null
);

-- How far the day after `traded_until` has got.
alter table demo.calendar add if not exists traded_to timestamptz;

-- A number in [0, 1) that depends only on its arguments, so any day can be made without making those before it.
create or replace function demo.chance(id bigint, salt bigint) returns double precision
language sql immutable parallel safe
return (hashint8extended(id, salt) & 16777215) / 16777216.0::double precision;

create or replace function demo.pick(options text[], chance double precision) returns text
language sql immutable parallel safe
return options[1 + floor(chance * cardinality(options))::integer]
