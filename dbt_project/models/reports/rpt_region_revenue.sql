{{ config(unique_key=['business_date', 'region', 'currency']) }}

select
    business_date,
    region,
    currency,
    orders,
    revenue,
    round(revenue / orders, 2) as average_order
from {{ source('analytics', 'dm_sales') }}
