MODEL (
  name analytics.fct_order_items,
  kind INCREMENTAL_BY_UNIQUE_KEY (unique_key order_item_id),
  audits (not_null(columns := (order_item_id, order_date)))
);

select
  i.order_item_id::bigint,
  i.order_id::bigint,
  i.product_id::bigint,
  i.quantity::int,
  i.unit_price::numeric(18, 4),
  o.created_at::date as order_date
from raw.order_items as i
inner join raw.orders as o on i.order_id = o.order_id
where @changed(i);

@IF(@runtime_stage = 'evaluating', create unique index if not exists fct_order_items_key on @this_model using btree (order_item_id));
