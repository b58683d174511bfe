MODEL (
  name analytics.customer_versions,
  kind SCD_TYPE_2_BY_COLUMN (unique_key customer_id, columns [segment], updated_at_name changed_at)
);

select customer_id::bigint, segment::text, coalesce(updated_at, created_at)::timestamp as changed_at
from raw.customers
where @changed(customers)
