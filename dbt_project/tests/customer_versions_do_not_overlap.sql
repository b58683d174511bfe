-- Each version ends after it starts, and at or before the start of the next. Otherwise orders would be counted twice.
with versions as (

    select
        customer_id,
        valid_from,
        valid_to,
        lead(valid_from) over (partition by customer_id order by valid_from) as next_valid_from
    from {{ unpublished(ref('dim_customer'), 'customer_id') }}

)

select * from versions
where valid_to <= valid_from or coalesce(valid_to, 'infinity') > next_valid_from
