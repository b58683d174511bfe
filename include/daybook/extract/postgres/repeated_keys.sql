select concat_ws(',', {key})
from {rows} as every_row
where ({key}) in (select {key} from {rows} as t where {wanted})
group by {key}
having count(*) > 1
order by {key}
limit {shown}
