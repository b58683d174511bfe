-- Findings and holds name a row by its whole content.
update {ledger_table}
set items = array(
    select case when item::jsonb @> {key}::jsonb and item::jsonb ?| array(select jsonb_object_keys({blanks}::jsonb)) then (item::jsonb || {blanks}::jsonb)::text else item end
    from unnest(items) as item
)
where source = {source} and table_name = {table}
