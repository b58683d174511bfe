with wanted as materialized (

    select image::{table} as whole_row, sum(copies)::bigint as copies
    from {difference}
    group by image
    having sum(copies) > 0

),

added as (

    insert into {table} select (whole_row).* from wanted cross join generate_series(1, copies)
    returning {day} as day

)

select day, count(*) from added group by day
