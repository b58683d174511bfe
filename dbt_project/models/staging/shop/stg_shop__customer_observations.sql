{{ config(unique_key=['customer_id', 'observed_at']) }}

-- One snapshot can land a customer in two days' objects.
select distinct
    customer_id,
    _observed_at as observed_at,
    segment,
    updated_at,
    _deleted or _is_quarantined as is_gone
from {{ versions(source('shop', 'customers'), 'customer_id') }}
