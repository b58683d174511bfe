{{ config(unique_key='ticket_id') }}

select
    ticket_id,
    subject,
    refund,
    updated_at
from {{ touched(source('desk', 'tickets'), 'ticket_id') }}
