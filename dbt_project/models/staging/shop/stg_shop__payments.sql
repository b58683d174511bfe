{{ config(unique_key='payment_id', indexes=[{'columns': ['order_id']}]) }}

select
    payment_id,
    order_id,
    method,
    amount
from {{ touched(source('shop', 'payments'), 'payment_id') }}
