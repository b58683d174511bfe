{#
    How a model reads its inputs to be patched.

    These macros filter nothing: they only mark a read, in a comment. After the first whole build, Daybook works out
    from the marks whether the model can be patched, and how. See transform/patching.
#}

{# The rows of a model or source whose `key` is touched: a row with that key changed, appeared or vanished. #}
{% macro touched(relation, key) -%}
    {{ marked_read(relation, key) }}
{%- endmacro %}


{# Every version of the touched rows of a source table, tombstones included. #}
{% macro versions(relation, key) -%}
    {#- A unit test's rows have no schema. -#}
    {%- if execute and relation.schema -%}
        {%- set relation = relation.replace_path(schema=relation.schema.replace('raw_', 'versions_', 1)) -%}
    {%- endif -%}
    {{ marked_read(relation, key) }}
{%- endmacro %}


{# The touched rows of a source table as they were last seen, so an old day cannot bring back an old value. #}
{% macro current_rows(relation, key) -%}
    (
        select * from (
            select distinct on ({{ key_columns(key) }}) *
            from {{ versions(relation, key) }}
            order by {{ key_columns(key) }}, _observed_at desc
        ) as latest
        where not _deleted and not _is_quarantined
    ) as current_rows
{%- endmacro %}


{# The old and the new form of each row of a model that was patched: since the last publication, or in touch(),
   since the model that asks was last built. #}
{% macro changes(relation) -%}
    {%- set name = ledger_name(relation) -%}
    changes.{{ adapter.quote(name if name.encode() | length < 64 else local_md5(name)) }}
{%- endmacro %}


{# Also touch the keys that the enclosed query selects. Those that come out as they were do not count as changed. #}
{% macro touch() -%}
    {%- do config(materialized='patched') -%}
    {{ mark({'query': caller()}) }}
{%- endmacro %}


{% macro marked_read(relation, key) -%}
    {%- do config(materialized='patched') -%}
    {%- if execute and target.name == 'prod' -%}
        {{ mark({'schema': relation.schema, 'table': relation.identifier, 'key': key_columns(key)}, relation) }}
    {%- else -%}
        {{ relation }}
    {%- endif -%}
{%- endmacro %}


{# JSON can spell a star so that it neither opens nor closes a comment. #}
{% macro mark(facts, text='') -%}
    /*daybook {{ tojson(facts) | replace('*', '\\u002a') }}*/ {{ text }} /*end*/
{%- endmacro %}


{% macro key_columns(key) -%}
    {{ key if key is string else key | join(', ') }}
{%- endmacro %}


{% macro ledger_name(relation) -%}
    {{ relation.schema }}.{{ relation.identifier }}
{%- endmacro %}
