{{ config(unique_key='order_item_id', indexes=[{'columns': ['order_id']}]) }}

select
    order_item_id,
    order_id,
    product_id,
    quantity,
    unit_price
from {{ touched(source('shop', 'order_items'), 'order_item_id') }}
