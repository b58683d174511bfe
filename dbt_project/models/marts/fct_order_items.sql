{{ config(unique_key='order_item_id', meta={'day_column': 'order_date'}) }}

-- An order that arrives, moves to another day or goes touches its lines.
{% call touch() %}
    select order_item_id from {{ ref('stg_shop__order_items') }}
    where order_id in (select order_id from {{ changes(ref('stg_shop__orders')) }})
{% endcall %}

with order_items as (

    select * from {{ touched(ref('stg_shop__order_items'), 'order_item_id') }}

)

select
    order_items.order_item_id,
    order_items.order_id,
    order_items.product_id,
    order_items.quantity,
    order_items.unit_price,
    orders.order_date
from order_items
inner join {{ ref('stg_shop__orders') }} as orders on order_items.order_id = orders.order_id
