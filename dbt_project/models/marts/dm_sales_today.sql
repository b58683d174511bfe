{{ config(unique_key=['business_date', 'hour', 'region', 'currency'], meta={'day_column': 'business_date'}) }}

with todays_orders as (

    select * from {{ ref('fct_orders') }}
    where order_date = {{ open_day('shop') }} and status is distinct from 'cancelled'

)

select
    todays_orders.order_date as business_date,
    extract(hour from {{ business_time('orders.ordered_at') }})::integer as hour,
    coalesce(todays_orders.region, 'unknown') as region,
    coalesce(todays_orders.currency, 'unknown') as currency,
    count(*) as orders,
    coalesce(sum(todays_orders.amount), 0) as revenue
from todays_orders
inner join {{ ref('stg_shop__orders') }} as orders on todays_orders.order_id = orders.order_id
group by 1, 2, 3, 4
