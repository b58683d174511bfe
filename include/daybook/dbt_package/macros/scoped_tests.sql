{# In production, a test that judges rows one by one only looks at those changed since the last publication. #}
{% macro postgres__get_where_subquery(relation) %}
    {% set rows = dbt.default__get_where_subquery(relation) %}
    {% if not (execute and target.name == 'prod' and model.attached_node in graph.nodes) %}
        {{ return(rows) }}
    {% endif %}

    {% set tested = graph.nodes[model.attached_node] %}
    {% set key = tested.config.unique_key %}
    {% if is_enforced_by_key(tested) %}
        {{ return('(select * from ' ~ rows ~ ' limit 0) as enforced') }}
    {% endif %}
    {% set scope = {'not_null': key, 'accepted_values': key, 'unique': model.column_name}.get(model.test_metadata.name) %}
    {% if not scope or tested.config.materialized != 'patched' %}
        {{ return(rows) }}
    {% endif %}
    {{ return(unpublished(relation, scope, rows)) }}
{% endmacro %}


{# `record_build` has had Postgres refuse a repeated key, so no row can fail `unique` on it. #}
{% macro is_enforced_by_key(tested) %}
    {% set is_keyed = tested.config.materialized in ('table', 'patched') and 'reports' not in tested.tags %}
    {% set is_unique = model.test_metadata.name == 'unique' and not model.test_metadata.namespace %}
    {{ return(is_keyed and is_unique and model.column_name == key_columns(tested.config.unique_key or [])) }}
{% endmacro %}


{# For a test: the rows of a model that share a key with a change since the last publication. #}
{% macro unpublished(relation, key, rows=none) -%}
    {%- set is_rebuilt = "(select daybook.model_state('" ~ dbt.escape_single_quotes(ledger_name(relation)) ~ "') = 'rebuilt')" -%}
    {%- if target.name == 'prod' -%}
        (
            select * from {{ rows or relation }} where {{ is_rebuilt }}
            union all
            select * from {{ rows or relation }} where not {{ is_rebuilt }}
                and ({{ key_columns(key) }}) in (select {{ key_columns(key) }} from {{ changes(relation) }})
        ) as unpublished
    {%- else -%}
        {{ relation }}
    {%- endif -%}
{%- endmacro %}
