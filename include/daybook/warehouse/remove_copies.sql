with alike as (

    select place, copies, row_number() over (partition by image) as nth
    from (select was.ctid as place, row({columns})::text collate "default" as image from {table} as was where {scope}) as was
    join {difference} as difference using (image)
    where difference.copies < 0

),

removed as (

    delete from {table} where ctid = any(array(select place from alike where nth <= -copies))
    returning {day} as day

)

select day, count(*) from removed group by day
