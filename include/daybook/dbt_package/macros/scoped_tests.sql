{# In production, a test that judges rows one by one only looks at those changed since the last publication. #}
{% macro postgres__get_where_subquery(relation) %}
    {% set rows = dbt.default__get_where_subquery(relation) %}
    {% if not (execute and target.name == 'prod' and model.attached_node in graph.nodes) %}
        {{ return(rows) }}
    {% endif %}

    {% set tested = graph.nodes[model.attached_node] %}
    {% set key = tested.config.unique_key %}
    {% set scope = {'not_null': key, 'accepted_values': key, 'unique': model.column_name}.get(model.test_metadata.name) %}
    {% if not scope or tested.config.materialized != 'patched' %}
        {{ return(rows) }}
    {% endif %}
    {{ return(unpublished(relation, scope, rows)) }}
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
