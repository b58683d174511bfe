{{ config(unique_key=['customer_id', 'version']) }}

with observations as (

    select
        customer_id,
        observed_at,
        segment,
        is_gone,
        -- A change cannot have been made after it was seen.
        case when updated_at <= observed_at then updated_at end as updated_at
    from {{ touched(ref('stg_shop__customer_observations'), 'customer_id') }}

),

compared as (

    select
        *,
        lag(segment) over by_customer as previous_segment,
        lag(is_gone, 1, true) over by_customer as was_gone,
        max(updated_at) over (by_customer rows between unbounded preceding and 1 preceding) as latest_earlier_update
    from observations
    window by_customer as (partition by customer_id order by observed_at)

)

select
    customer_id,
    row_number() over (partition by customer_id order by observed_at) as version,
    segment,
    is_gone,
    observed_at,
    -- An updated_at that did not move forward says nothing about when the change was made.
    case when updated_at > coalesce(latest_earlier_update, '-infinity') then updated_at end as changed_at
from compared
where is_gone != was_gone or (not is_gone and segment is distinct from previous_segment)
