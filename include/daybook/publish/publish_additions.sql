with added as (

    insert into {target}
    select {now} from {candidate} as now
    where {scope} and not exists (select from {target} as was where {same_key})
    returning {day} as day

)

select day, count(*) from added group by day
