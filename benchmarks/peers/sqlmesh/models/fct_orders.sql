MODEL (
  name analytics.fct_orders,
  kind INCREMENTAL_BY_UNIQUE_KEY (unique_key order_id),
  audits (
    not_null(columns := (order_id, status, currency, amount, order_date)),
    accepted_values(column := status, is_in := ('placed', 'paid', 'shipped', 'delivered', 'cancelled', 'returned'))
  )
);

-- The shop updates an order whenever it gets a line or a payment.
with changed_orders as (select * from raw.orders where @changed(orders)),

lines as (
  select order_id, count(*) as items, sum(quantity * unit_price) as items_amount
  from raw.order_items where order_id in (select order_id from changed_orders) group by order_id
),

paid as (
  select order_id, sum(amount) as paid_amount
  from raw.payments where order_id in (select order_id from changed_orders) group by order_id
)

select
  o.order_id::bigint,
  o.customer_id::bigint,
  c.segment::text,
  o.status::text,
  o.region::text,
  o.currency::text,
  o.amount::numeric(18, 4),
  coalesce(lines.items, 0)::bigint as items,
  coalesce(lines.items_amount, 0)::numeric(28, 4) as items_amount,
  coalesce(paid.paid_amount, 0)::numeric(28, 4) as paid_amount,
  o.created_at::date as order_date
from changed_orders as o
left join lines on o.order_id = lines.order_id
left join paid on o.order_id = paid.order_id
left join analytics.customer_versions as c
  on o.customer_id = c.customer_id and o.created_at >= c.valid_from and (c.valid_to is null or o.created_at < c.valid_to);

@IF(@runtime_stage = 'evaluating', create unique index if not exists fct_orders_key on @this_model using btree (order_id));
@IF(@runtime_stage = 'evaluating', create index if not exists fct_orders_day on @this_model using btree (order_date));
