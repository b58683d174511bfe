{{ config(unique_key='product_id') }}

select
    product_id,
    sku,
    name,
    category
from {{ touched(source('shop', 'products'), 'product_id') }}
