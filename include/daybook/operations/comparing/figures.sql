select grouping(day) = 1 as is_total, day, grouped_by, side, count(*) as row_count, array[{sums}]::numeric[] as sums
from (
    select {day} as day, {group} as grouped_by, 0 as side, array[{numbers}]::numeric[] as numbers from {was} as was
    union all
    select {day}, {group}, 1, array[{numbers}]::numeric[] from {now} as now
) as both_sides
group by grouping sets ((grouped_by, side), (day, grouped_by, side))
order by day, grouped_by
