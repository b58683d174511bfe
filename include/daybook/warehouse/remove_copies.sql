with alike as (

    select was.ctid as place, copies, row_number() over (partition by image) as nth
    from {table} as was
    join {difference} as difference on difference.image = row({columns})::text
    where difference.copies < 0

),

removed as (

    delete from {table} where ctid = any(array(select place from alike where nth <= -copies))
    returning {day} as day

)

select day, count(*) from removed group by day
