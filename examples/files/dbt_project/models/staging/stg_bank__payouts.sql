{{ config(unique_key=['payout_id', 'file_date']) }}

select
    payout_id,
    file_date,
    amount,
    paid_on
from {{ touched(source('bank', 'payouts'), ['payout_id', 'file_date']) }}
