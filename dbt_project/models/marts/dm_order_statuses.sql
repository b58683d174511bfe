-- Written as in any dbt project. Daybook also runs it again for each earlier day whose orders have changed.
{{ config(
    materialized='incremental',
    incremental_strategy='delete+insert',
    unique_key='order_date',
    meta={'day_column': 'order_date'}
) }}

select
    order_date,
    status,
    currency,
    count(*) as orders,
    sum(amount) as amount
from {{ ref('fct_orders') }}
{% if is_incremental() %}
    where order_date = '{{ var("run_date") }}'
{% endif %}
group by order_date, status, currency
