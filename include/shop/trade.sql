-- Trade from one instant to another. Days are numbered from the opening. Only what happens in between is written, so
-- edits made by hand stay.
create temp table days on commit drop as
select day, (({opened_on} + day)::timestamp at time zone {zone}) as starts_at, {opened_on} + day as date
from generate_series(greatest({first} - 45, 0), {last}) as day;

insert into products
select
    id,
    'SKU-' || lpad(id::text, 4, '0'),
    demo.pick('{{Oak,Linen,Copper,Stone,Wool}}', demo.chance(id, {salt} + 1))
        || ' ' || demo.pick('{{lamp,bowl,throw,frame,tray,vase}}', demo.chance(id, {salt} + 2)),
    demo.pick('{{home,kitchen,garden,gifts}}', demo.chance(id, {salt} + 3)),
    {start} - interval '1 year',
    {start} - interval '1 year'
from generate_series(1, 200) as id
where {is_opening};

-- The shop opens with the customers of twenty earlier days.
insert into customers
select id, 'customer' || id || '@example.com', 'Customer ' || id, 'new', joined_at, joined_at
from generate_series(case when {is_opening} then 0 else ({first} + 20) * {joiners} end + 1, ({last} + 21) * {joiners}) as id
cross join lateral (
    select (({opened_on} + ((id - 1) / {joiners} - 20)::integer)::timestamp at time zone {zone})
        + demo.chance(id, {salt} + 4) * interval '23 hours' as joined_at
) as joining
where ({is_opening} or joined_at >= {start}) and joined_at < {end}
on conflict do nothing;

with planned as (
    select
        1 + floor(demo.chance(day * {size}::bigint + n, {salt} + 5) * (day + 20) * {joiners})::bigint as customer_id,
        demo.pick('{{regular,regular,loyal,wholesale}}', demo.chance(day * {size}::bigint + n, {salt} + 6)) as segment,
        starts_at + demo.chance(day * {size}::bigint + n, {salt} + 7) * interval '23 hours' as changed_at
    from days, generate_series(1, {size} / 10 + 1) as n
    where day >= {first}
)
update customers
set segment = change.segment, updated_at = change.changed_at
from (
    select distinct on (customer_id) * from planned
    where changed_at >= {start} and changed_at < {end}
    order by customer_id, changed_at desc
) as change
where customers.customer_id = change.customer_id;

-- Each order's whole life, which lasts 45 days at most.
create temp table lives on commit drop as
select
    id,
    day,
    placed_at,
    case when fate >= 0.04 then placed_at + demo.chance(id, {salt} + 8) * interval '3 hours' end as paid_at,
    case when fate >= 0.04 then placed_at + (4 + demo.chance(id, {salt} + 9) * 44) * interval '1 hour' end as shipped_at,
    case when fate >= 0.04 then placed_at + (2 + demo.chance(id, {salt} + 10) * 3) * interval '24 hours' end as delivered_at,
    case when fate < 0.04 then placed_at + fate * 50 * interval '24 hours' end as cancelled_at,
    case when fate > 0.96 then placed_at + (6 + (1 - fate) * 950) * interval '24 hours' end as returned_at
from days
cross join lateral (
    select round(
        {size} * (array[1.1, 1.05, 1.0, 1.05, 1.15, 0.9, 0.75])[extract(isodow from date)]
        * (0.92 + 0.16 * demo.chance(day, {salt} + 11))
    )::integer as orders
) as volume
cross join generate_series(1, orders) as n
cross join lateral (select day * 2 * {size}::bigint + n as id) as numbered
cross join lateral (
    select
        starts_at + sqrt((n - 0.5)::double precision / orders) * interval '23 hours' as placed_at,
        demo.chance(id, {salt} + 12) as fate
) as placed;

create temp view outcomes as
select
    *,
    case
        when returned_at < {end} then 'returned'
        when cancelled_at < {end} then 'cancelled'
        when delivered_at < {end} then 'delivered'
        when shipped_at < {end} then 'shipped'
        when paid_at < {end} then 'paid'
        else 'placed'
    end as status,
    case
        when returned_at < {end} then returned_at
        when cancelled_at < {end} then cancelled_at
        when delivered_at < {end} then delivered_at
        when shipped_at < {end} then shipped_at
        when paid_at < {end} then paid_at
        else placed_at
    end as changed_at
from lives;

create temp view lines as
select id, line, placed_at, product_id, quantity, (299 + hashint8(product_id) % 4000 + 4000) * 0.01 as unit_price
from lives
cross join lateral unnest((array[1, 2, 3, 4])[:1 + floor(demo.chance(id, {salt} + 13) ^ 2 * 4)::integer]) as line
cross join lateral (
    select
        1 + floor(demo.chance(id * 4 + line, {salt} + 14) ^ 2 * 200)::bigint as product_id,
        1 + floor(demo.chance(id * 4 + line, {salt} + 15) ^ 3 * 4)::integer as quantity
) as picked
where placed_at >= {start} and placed_at < {end};

insert into order_items
select id * 4 + line, id, product_id, quantity, unit_price, placed_at, placed_at from lines
on conflict do nothing;

insert into orders
select
    id,
    case when demo.chance(id, {salt} + 16) > 0.15 then
        1 + floor(demo.chance(id, {salt} + 17) * (day + 20) * {joiners})::bigint
    end,
    status,
    demo.pick('{{uk,uk,uk,dach,dach,france,nordics,us-east,us-west,NULL}}', demo.chance(id, {salt} + 18)),
    demo.pick('{{GBP,GBP,GBP,EUR,EUR,EUR,EUR,USD,USD,EUR}}', demo.chance(id, {salt} + 18)),
    amount,
    placed_at,
    changed_at
from outcomes
join (select id, sum(quantity * unit_price) as amount from lines group by id) as totals using (id)
order by id
on conflict do nothing;

update orders
set status = outcomes.status, updated_at = changed_at
from outcomes
where order_id = id and created_at = placed_at and placed_at < {start} and changed_at >= {start};

insert into payments
select
    id * 2 + (sign < 0)::integer,
    id,
    demo.pick('{{card,card,card,wallet,transfer}}', demo.chance(id, {salt} + 19)),
    sign * amount,
    made_at,
    made_at
from lives
join orders on order_id = id and created_at = placed_at
cross join lateral (values (1, paid_at), (-1, returned_at)) as payment (sign, made_at)
where made_at >= {start} and made_at < {end}
on conflict do nothing;

drop view outcomes, lines
