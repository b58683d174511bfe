{{ config(unique_key=['payout_id', 'file_date']) }}

select
    payout_id,
    file_date,
    amount,
    paid_on
from {{ current_rows(source('bank', 'payouts'), ['payout_id', 'file_date']) }}
