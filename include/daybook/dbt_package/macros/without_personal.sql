{# A raw table as an analyst may read it: a column that is marked personal is there, and always null. #}
{% macro without_personal(relation) %}
    {% if not (execute and relation.schema and relation.schema.startswith(('raw_', 'versions_'))) %}
        {{ return(relation) }}
    {% endif %}
    {% set query %}
        select string_agg(
            case when has_column_privilege(attrelid, attnum, 'select') then quote_ident(attname)
            else format('null::%s as %I', format_type(atttypid, atttypmod), attname) end,
            ', ' order by attnum
        )
        from pg_attribute
        where attrelid = to_regclass('{{ dbt.escape_single_quotes(relation | string) }}') and attnum > 0
            and not attisdropped and not has_table_privilege(attrelid, 'select')
    {% endset %}
    {% set columns = first_row(query)[0] %}
    {{ return('(select ' ~ columns ~ ' from ' ~ relation ~ ') as readable' if columns else relation) }}
{% endmacro %}
