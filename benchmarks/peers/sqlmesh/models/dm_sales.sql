MODEL (
  name analytics.dm_sales,
  kind INCREMENTAL_BY_PARTITION,
  partitioned_by business_date,
  audits (not_null(columns := revenue))
);

-- Each day that has a changed order, however old.
select
  order_date::date as business_date,
  coalesce(region, 'unknown')::text as region,
  currency::text,
  count(*)::bigint as orders,
  sum(amount)::numeric(28, 4) as revenue
from analytics.fct_orders
where status <> 'cancelled' and order_date in (select orders.created_at::date from raw.orders where @changed(orders))
group by 1, 2, 3
