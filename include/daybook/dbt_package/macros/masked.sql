{# An analyst reads a table that has personal columns through a view, in which these are always null. #}
{% macro source(source_name, table_name) %}
    {% set relation = builtins.source(source_name, table_name) %}
    {% if execute and target.name != 'prod' and relation.schema %}
        {% set masked = relation.replace_path(schema='masked_' ~ relation.schema) %}
        {% if first_row('select to_regclass(%s)', [masked.include(database=false).quote(schema=true, identifier=true).render()])[0] %}
            {{ return(masked) }}
        {% endif %}
    {% endif %}
    {{ return(relation) }}
{% endmacro %}
