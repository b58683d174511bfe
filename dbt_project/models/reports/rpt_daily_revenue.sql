{{ config(unique_key=['business_date', 'currency']) }}

with daily as (

    select
        business_date,
        currency,
        sum(orders)::bigint as orders,
        sum(revenue) as revenue
    from {{ source('analytics', 'dm_sales') }}
    group by business_date, currency

)

select
    daily.business_date,
    daily.currency,
    daily.orders,
    daily.revenue,
    cumulative.revenue_to_date
from daily
inner join {{ source('analytics', 'dm_sales_cumulative') }} as cumulative
    on daily.business_date = cumulative.business_date and daily.currency = cumulative.currency
