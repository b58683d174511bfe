-- A changed row of a dimension touches every fact that ever named it. Were all of those logged, each aggregate would
-- recompute most of history. So a key that only touch() named, and whose rows are as they were, is left alone.
analyze _guessed;

delete from _guessed where row(_guessed.*) in (
    select {key} from (
        select {key}, row(was.*)::text as _image, -1 as _side from {model} as was
        where ({key}) in (select * from _guessed)
        union all
        select {key}, row(now.*)::text, 1 from _recomputed as now
        where ({key}) in (select * from _guessed)
    ) as both_sides
    group by {key}, _image having sum(_side) <> 0
);

delete from _touched where row(_touched.*) in (select * from _guessed);
delete from _recomputed where ({key}) in (select * from _guessed)
