{{ config(unique_key='order_id', indexes=[{'columns': ['order_date']}], meta={'day_column': 'order_date'}) }}

-- A customer who arrives late, or whose history changes, touches their orders.
{% call touch() %}
    select order_id from {{ ref('stg_shop__orders') }}
    where customer_id in (select customer_id from {{ changes(ref('dim_customer')) }})
{% endcall %}

with orders as (

    select * from {{ touched(ref('stg_shop__orders'), 'order_id') }}

),

line_totals as (

    select
        order_id,
        count(*) as items,
        sum(quantity * unit_price) as items_amount
    from {{ touched(ref('stg_shop__order_items'), 'order_id') }}
    group by order_id

),

payment_totals as (

    select
        order_id,
        sum(amount) as paid_amount
    from {{ touched(ref('stg_shop__payments'), 'order_id') }}
    group by order_id

)

select
    orders.order_id,
    orders.customer_id,
    customers.segment,
    orders.status,
    orders.region,
    orders.currency,
    orders.amount,
    coalesce(line_totals.items, 0) as items,
    coalesce(line_totals.items_amount, 0) as items_amount,
    coalesce(payment_totals.paid_amount, 0) as paid_amount,
    orders.order_date
from orders
left join line_totals on orders.order_id = line_totals.order_id
left join payment_totals on orders.order_id = payment_totals.order_id
left join {{ ref('dim_customer') }} as customers
    on
        orders.customer_id = customers.customer_id
        and orders.ordered_at >= customers.valid_from
        and orders.ordered_at < coalesce(customers.valid_to, 'infinity')
