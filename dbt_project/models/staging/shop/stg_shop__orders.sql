{{ config(unique_key='order_id', indexes=[{'columns': ['customer_id']}]) }}

with orders as (

    select * from {{ touched(source('shop', 'orders'), 'order_id') }}

),

statuses as (

    select distinct
        lower(trim(source_status)) as source_status,
        lower(trim(status)) as status
    from {{ ref('order_statuses') }}

)

select
    orders.order_id,
    orders.customer_id,
    -- An unmapped word is kept, so that the audit can name the orders that have it.
    coalesce(statuses.status, orders.status) as status,
    orders.region,
    orders.currency,
    orders.amount,
    orders.created_at as ordered_at,
    {{ business_date('orders.created_at') }} as order_date
from orders
left join statuses on lower(trim(orders.status)) = statuses.source_status
