{{ config(unique_key='payment_id', indexes=[{'columns': ['order_id']}]) }}

select
    payment_id,
    order_id,
    method,
    amount
from {{ current_rows(source('shop', 'payments'), 'payment_id') }}
