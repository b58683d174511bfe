{#
    How a model reads its inputs to be incremental.

    Each call adds to one set of touched keys: values of the first columns of the model's unique_key. The model
    recomputes those keys from all that is known about them, and the result replaces what it held for them.
    When the model is being rebuilt whole, these macros filter nothing.
#}

{# The rows of a model whose `key` is touched. A key is touched when a row with it changed, appeared or vanished. #}
{% macro touched(relation, key) -%}
    {%- set key = key_columns(key) -%}
    {{ only_touched(relation, key, 'select ' ~ key ~ ' from ' ~ changes(relation)) }}
{%- endmacro %}


{# Every version of the touched rows of a source table, tombstones included. #}
{% macro versions(relation, key) -%}
    {%- set key = key_columns(key) -%}
    {%- set keys -%}
        {%- if execute and target.name == 'prod' -%}
            {%- set published = env_var('DAYBOOK_PUBLISHED_MARK', 0) | int -%}
            {%- set run_date = var('run_date', env_var('DAYBOOK_RUN_DATE', '')) -%}
            {%- set end_date = var('end_date', env_var('DAYBOOK_END_DATE', '')) or run_date -%}
            select {{ key }} from {{ relation }}
            where _load_id > {{ published }} or _decided_in > {{ published }}
            {%- if run_date %} or _day between '{{ run_date }}' and '{{ end_date }}' {%- endif -%}
        {%- endif -%}
    {%- endset -%}
    {{ only_touched(relation if target.name == 'prod' else without_personal(relation), key, keys) }}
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


{# The old and the new form of each row of a model that was rebuilt since the last publication. #}
{% macro changes(relation) -%}
    changes.{{ adapter.quote(relation.identifier) }}
{%- endmacro %}


{# Also touch the keys that the enclosed query selects. Those that come out as they were do not count as changed. #}
{% macro touch() -%}
    {%- do add_touched(caller(), is_guess=true) -%}
{%- endmacro %}


{% macro only_touched(relation, key, keys) -%}
    {%- set state = add_touched(keys) -%}
    {%- if state.is_incremental -%}
        (
            select * from {{ relation }} where ({{ key }}) in (select * from touched)
            {%- if state.has_null %} union all select * from {{ relation }} where not row({{ key }}) is not null {% endif %}
        ) as touched_rows
    {%- else -%}
        {{ relation }}
    {%- endif -%}
{%- endmacro %}


{# The keys go to a table, not a subquery: knowing how few there are, Postgres looks them up instead of scanning. #}
{% macro add_touched(keys, is_guess=false) %}
    {% do config(materialized='incremental') %}
    {% if not (execute and is_incremental()) %}
        {{ return({'is_incremental': false}) }}
    {% endif %}
    {% set query %}
        create temp table if not exists touched as {{ keys }} with no data;
        set enable_seqscan = off;
        {% if is_guess %}
            create temp table if not exists guessed (like touched);
            with added as (insert into guessed select distinct * from ({{ keys }}) as keys returning *)
            insert into touched select * from added;
        {% else %}
            insert into touched select distinct * from ({{ keys }}) as keys;
        {% endif %}
        reset enable_seqscan;
        analyze touched;
        select exists (select from touched where not touched is not null)
    {% endset %}
    {{ return({'is_incremental': true, 'has_null': first_row(query)[0]}) }}
{% endmacro %}


{% macro key_columns(key) -%}
    {{ key if key is string else key | join(', ') }}
{%- endmacro %}
