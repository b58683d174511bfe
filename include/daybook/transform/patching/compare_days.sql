-- Compute every day, and keep only those that come out otherwise than they are.
create temp table _recomputed (like {model}) on commit drop;
insert into _recomputed select {columns} from (
{select}
) as recomputed;

create temp table _touched on commit drop as
select distinct {key} from (
    select {key}, row({compared})::text collate "C" as _image, -1 as _side from {model}
    union all
    select {key}, row({compared})::text, 1 from _recomputed
) as both_sides
group by {key}, _image having sum(_side) <> 0;
analyze _touched;

delete from _recomputed where case
    when {key} is null then not exists (select from _touched where {key} is null)
    else not exists (select from _touched where _touched.{key} = _recomputed.{key})
end
