-- Leave in the raw table only the latest version of each of these keys, unless it is a tombstone or in quarantine.
create temp table settling on commit drop as {keys};
analyze settling;

create temp table winners on commit drop as
select table_id, place
from (
    select distinct on ({key}) tableoid as table_id, ctid as place, _deleted or _is_quarantined as is_gone
    from {versions}
    where ({key}) in (select * from settling)
    order by {key}, _observed_at desc, tableoid = {raw_name}::regclass desc
) as latest
where not is_gone;
analyze winners;

with superseded as (
    delete from {raw} as version
    where ({key}) in (select * from settling)
        and not exists (select from winners where table_id = version.tableoid and place = version.ctid)
    returning {columns}
)
insert into {versions} ({columns}) select * from superseded;

with revived as (
    delete from only {versions}
    where ctid = any(array(select place from winners where table_id <> {raw_name}::regclass))
    returning {columns}
)
insert into {raw} ({columns}) select * from revived;

drop table settling, winners
