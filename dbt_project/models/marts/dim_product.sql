{{ config(unique_key='product_id') }}

select
    product_id,
    sku,
    name,
    category
from {{ touched(ref('stg_shop__products'), 'product_id') }}
