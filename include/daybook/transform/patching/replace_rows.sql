-- Both forms of each row go to the change log, for later models, the audit and publish.
with removed as (delete from {model} where ({key}) in (select * from _touched) returning *)
insert into {log} select * from removed union all select * from _recomputed;

{record_patch};

insert into {model} select * from _recomputed
