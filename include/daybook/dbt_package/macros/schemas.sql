{#
    Production uses the schemas that dbt_project.yml names. An analyst gets every model in one schema of their own.
    dbt finds this by dispatch, so a project may still define a generate_schema_name of its own.
#}
{% macro postgres__generate_schema_name(custom_schema_name, node) -%}
    {%- if custom_schema_name and target.name == 'prod' -%}
        {{ custom_schema_name }}
    {%- else -%}
        {{ target.schema }}
    {%- endif -%}
{%- endmacro %}


{# An analyst may not create schemas, but for those that a generate_schema_name of the project's own asks for. #}
{% macro postgres__create_schema(relation) %}
    {% call statement('create_schema') %}
        {% if target.name == 'prod' %}
            create schema if not exists {{ relation.without_identifier().include(database=false) }}
        {% else %}
            select daybook.create_own_schema('{{ dbt.escape_single_quotes(relation.schema) }}')
        {% endif %}
    {% endcall %}
{% endmacro %}
