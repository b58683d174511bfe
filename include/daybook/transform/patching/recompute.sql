create temp table _recomputed (like {model}) on commit drop;
insert into _recomputed select {columns} from (
{select}
) as recomputed;

do $check$ begin
    if exists (select {key} from _recomputed except select * from _touched) then
        raise 'A recomputed row has a key that was not touched. Give touched() the expression that becomes the unique_key.';
    end if;
end $check$
