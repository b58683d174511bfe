(
    select {columns} from {raw}
    union all
    (
        select distinct on ({key}) {columns}
        from only {versions} as version
        where _is_quarantined
            and not exists (select from {versions} as later where {same_key} and later._observed_at > version._observed_at)
    )
)
