-- Flag each version that a quarantine names, also one observed again since, and clear those taken back.
with judged as (

    select
        version.tableoid as table_id,
        version.ctid as place,
        bool_or(
            decided.is_in_force
            and not version._deleted
            and to_jsonb(version.*) || decided.content = to_jsonb(version.*)
        ) as is_quarantined
    from unnest({contents}::jsonb[], {flags}::boolean[]) as decided (content, is_in_force)
    cross join lateral (
        select raw.tableoid, raw.ctid, raw.*
        from jsonb_to_record(decided.content) as named({key_types})
        join {versions} as raw using ({key})
    ) as version
    group by version.tableoid, version.ctid

)

update {versions} as version
set _is_quarantined = judged.is_quarantined, _decided_in = {load_id}
from judged
where (version.tableoid, version.ctid) = (judged.table_id, judged.place) and version._is_quarantined <> judged.is_quarantined
