-- A decision names a row by its whole content. Returns the decisions that named this one.
update daybook.decided
set item = item || {blanks}::jsonb
from daybook.decisions
where decisions.decision_id = decided.decision_id
    and source = {source} and table_name = {table} and kind <> 'erase' and item @> {key}::jsonb
    and item ?| array(select jsonb_object_keys({blanks}::jsonb))
returning decided.decision_id
