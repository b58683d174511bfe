delete from daybook.attempts where dag_id = any({dags}::text[]);
delete from daybook.deliveries where split_part(route, ' ', 1) = any({dags}::text[]);

-- An incident names its DAG as a word of its key or its title.
with gone as (
    delete from daybook.incidents
    where string_to_array(key || ' ' || title, ' ') && {dags}::text[]
    returning title
)
delete from daybook.outbox using gone where outbox.title in (gone.title, 'Recovered: ' || gone.title)
