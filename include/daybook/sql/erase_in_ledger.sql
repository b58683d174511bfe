-- Findings, holds and decisions name a row by its whole content. Returns the decisions that did.
with in_findings as (

    update daybook.findings
    set items = array(
        select case when item::jsonb @> {key}::jsonb then (item::jsonb || {blanks}::jsonb)::text else item end
        from unnest(items) as item
    )
    where source = {source} and table_name = {table}

),

in_holds as (

    update daybook.holds
    set items = array(
        select case when item::jsonb @> {key}::jsonb then (item::jsonb || {blanks}::jsonb)::text else item end
        from unnest(items) as item
    )
    where source = {source} and table_name = {table}

),

in_decisions as (

    update daybook.decided
    set item = item || {blanks}::jsonb
    from daybook.decisions
    where decisions.decision_id = decided.decision_id
        and source = {source} and table_name = {table} and kind <> 'erase' and item @> {key}::jsonb
    returning decided.decision_id

)

select distinct decision_id from in_decisions
