-- Delete the published rows that the candidate no longer has, value for value. Comparing images works for any type.
with removed as (

    delete from {target} as was
    where {scope} and not exists (
        select from {candidate} as now where {same_key} and record_image_eq(row({was}), row({now}))
    )
    returning {day} as day, {image} as image

),

noted as (insert into {difference} select image, -1 from removed where image is not null)

select day, count(*) from removed group by day
