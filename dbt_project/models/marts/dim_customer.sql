{{ config(unique_key=['customer_id', 'valid_from']) }}

with recursive customer_changes as (

    select * from {{ touched(ref('int_customer_changes'), 'customer_id') }}

),

-- Each start depends on the one before it, so that intervals never overlap or run backwards.
starts as (

    select
        customer_id,
        version,
        segment,
        is_gone,
        timestamptz '1900-01-01 00:00 UTC' as valid_from
    from customer_changes
    where version = 1

    union all

    select
        later.customer_id,
        later.version,
        later.segment,
        later.is_gone,
        case
            when later.changed_at > starts.valid_from then later.changed_at
            else greatest(later.observed_at, starts.valid_from + interval '1 microsecond')
        end as valid_from
    from starts
    inner join customer_changes as later
        on starts.customer_id = later.customer_id and starts.version + 1 = later.version

),

intervals as (

    select
        *,
        lead(valid_from) over (partition by customer_id order by version) as valid_to
    from starts

)

select
    customer_id,
    segment,
    valid_from,
    valid_to,
    valid_to is null as is_current
from intervals
where not is_gone
