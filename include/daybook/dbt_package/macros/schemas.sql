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
