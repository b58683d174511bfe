-- Leave in the raw table only the latest version of each of these keys, unless it is a tombstone or in quarantine.
set enable_seqscan = {may_scan};
create temp table settling on commit drop as {keys};
reset enable_seqscan;
analyze settling;

create temp table misplaced on commit drop as
select is_in_raw, place
from (
    select
        tableoid = {raw_name}::regclass as is_in_raw,
        ctid as place,
        row_number() over latest_first = 1 and not (_deleted or _is_quarantined) as is_current
    from {versions}
    where ({key}) in (select * from settling)
    window latest_first as (partition by {key} order by _observed_at desc, tableoid = {raw_name}::regclass desc)
) as judged
where is_current <> is_in_raw;

with superseded as (
    delete from {raw}
    where ctid = any(array(select place from misplaced where is_in_raw))
    returning {columns}
)
insert into {versions} ({columns}) select * from superseded;

with revived as (
    delete from only {versions}
    where ctid = any(array(select place from misplaced where not is_in_raw))
    returning {columns}
)
insert into {raw} ({columns}) select * from revived;

drop table settling, misplaced
