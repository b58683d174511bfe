with judged as (

    select
        version.ctid as place,
        bool_or(
            not version._deleted
            and to_jsonb(version.*) || decided.item = to_jsonb(version.*)
            and not exists (select from daybook.decisions as later where later.revokes = decided.decision_id)
        ) as is_quarantined
    from daybook.decisions as decision
    join daybook.decided using (decision_id)
    cross join lateral (
        select raw.ctid, raw.* from jsonb_to_record(decided.item) as named({key_types}) join {raw} as raw using ({key})
    ) as version
    where decision.kind = 'quarantine' and decision.source = {source} and decision.table_name = {table}
    group by version.ctid

)

update {raw} as version
set _is_quarantined = judged.is_quarantined, _decided_in = {load_id}
from judged
where version.ctid = judged.place and version._is_quarantined <> judged.is_quarantined
