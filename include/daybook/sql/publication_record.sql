-- What a publication adds to the one before it. A restore loads these batches and decisions, and no others.
select
    (
        select coalesce(json_agg(json_build_array(path, observed_at) order by load_id, path), '[]')
        from daybook.batches
        where load_id > {published} and load_id <= {mark}
    ) as batches,
    array(
        select decision_id from daybook.decisions where decision_id > {published} and decision_id <= {mark} order by 1
    ) as decisions
