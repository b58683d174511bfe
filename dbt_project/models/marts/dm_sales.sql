{{ config(unique_key=['business_date', 'region', 'currency'], meta={'day_column': 'business_date'}) }}

with orders as (

    select * from {{ touched(ref('fct_orders'), 'order_date') }}

)

select
    order_date as business_date,
    coalesce(region, 'unknown') as region,
    coalesce(currency, 'unknown') as currency,
    count(*) as orders,
    coalesce(sum(amount), 0) as revenue
from orders
-- An order without a day is stopped by the audit, which can name it.
where status is distinct from 'cancelled' and order_date is not null
group by 1, 2, 3
