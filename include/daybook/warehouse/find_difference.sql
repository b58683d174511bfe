insert into {difference}
select image, sum(copies)
from (
    select row({columns})::text collate "C" as image, -1 as copies from {old} where {scope}
    union all
    select row({columns})::text, 1 from {new} where {scope}
) as both_sides
group by image
having sum(copies) <> 0
