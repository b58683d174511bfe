MODEL (
  name analytics.dim_product,
  kind INCREMENTAL_BY_UNIQUE_KEY (unique_key product_id),
  audits (unique_values(columns := product_id))
);

select product_id::bigint, sku::text, name::text, category::text
from raw.products
where @changed(products)
