{{ config(unique_key=['business_date', 'region', 'currency'], meta={'day_column': 'business_date'}) }}

with orders as (

    select * from {{ of_complete_days(ref('fct_orders'), 'order_date', 'shop') }}

)

select
    order_date as business_date,
    coalesce(region, 'unknown') as region,
    coalesce(currency, 'unknown') as currency,
    count(*) as orders,
    coalesce(sum(amount), 0) as revenue
from orders
where status is distinct from 'cancelled'
group by 1, 2, 3
