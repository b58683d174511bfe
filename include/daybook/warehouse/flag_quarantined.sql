-- Flag each version that a quarantine names, also one observed again since, and clear those taken back.
with judged as (

    select
        version.ctid as place,
        bool_or(
            decided.is_in_force
            and not version._deleted
            and to_jsonb(version.*) || decided.content = to_jsonb(version.*)
        ) as is_quarantined
    from unnest({contents}::jsonb[], {flags}::boolean[]) as decided (content, is_in_force)
    cross join lateral (
        select raw.ctid, raw.*
        from jsonb_to_record(decided.content) as named({key_types})
        join {raw} as raw using ({key})
    ) as version
    group by version.ctid

)

update {raw} as version
set _is_quarantined = judged.is_quarantined, _decided_in = {load_id}
from judged
where version.ctid = judged.place and version._is_quarantined <> judged.is_quarantined
