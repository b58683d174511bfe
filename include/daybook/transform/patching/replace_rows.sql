-- Both forms of each row go to the change log, for later models, the audit and publish.
with removed as (delete from {model} where ({key}) in (select * from _touched) returning *),

-- `in` never finds a null, and a windowed model may have rows with no day.
removed_nulls as (
    delete from {model}
    where not row({key}) is not null and exists (select from _touched where not _touched is not null)
    returning *
)

insert into {log} select * from removed union all select * from removed_nulls union all select * from _recomputed;

{record_patch};

insert into {model} select * from _recomputed
