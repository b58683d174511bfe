with added as (

    insert into {target}
    select {now} from {candidate} as now
    where {scope} and not exists (select from {target} as was where {same_key})
    returning {day} as day, {image} as image

),

noted as (insert into {difference} select image, 1 from added where image is not null)

select day, count(*) from added group by day
