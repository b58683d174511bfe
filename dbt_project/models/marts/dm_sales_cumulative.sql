{{ config(unique_key=['business_date', 'currency'], meta={'day_column': 'business_date'}) }}

-- A change on one day moves the running total of every later day.
{% call touch() %}
    select business_date from {{ ref('dm_sales') }}
    where business_date > (select min(business_date) from {{ changes(ref('dm_sales')) }})
{% endcall %}

with touched_days as (

    select distinct business_date from {{ touched(ref('dm_sales'), 'business_date') }}

),

running_totals as (

    select
        business_date,
        currency,
        sum(sum(revenue)) over (partition by currency order by business_date) as revenue_to_date
    from {{ ref('dm_sales') }}
    group by business_date, currency

)

select running_totals.*
from running_totals
inner join touched_days on running_totals.business_date = touched_days.business_date
