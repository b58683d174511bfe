{# Production uses the schemas that dbt_project.yml names. An analyst gets every model in one schema of their own. #}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ custom_schema_name if custom_schema_name and target.name == 'prod' else target.schema }}
{%- endmacro %}
