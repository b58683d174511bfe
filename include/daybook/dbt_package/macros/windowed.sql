{# What a windowed model needs beside the materialization `patched`. #}

{% macro is_windowed() %}
    {{ return('daybook_windowed' in model.tags) }}
{% endmacro %}


{# After a whole build: the model's SQL in both of its forms, from which transform/patching makes its plan. #}
{% macro record_forms() %}
    {% set incremental = render(model.raw_code | replace('is_incremental()', 'true')) %}
    select daybook.record_forms(
        '{{ dbt.escape_single_quotes(ledger_name(this)) }}',
        '{{ dbt.escape_single_quotes(without_run_values(model.compiled_code)) }}',
        '{{ dbt.escape_single_quotes(without_run_values(incremental)) }}'
    );
{% endmacro %}


{# What differs in each run, by what stands for it in a plan. transform/patching/clocks.py knows these too. #}
{% macro run_values() %}
    {{ return({
        '00000000-0000-4000-8000-00000000da7b': invocation_id,
        '1970-01-01 00:00:00.000001+00:00': run_started_at | string,
    }) }}
{% endmacro %}


{% macro without_run_values(sql) %}
    {% set result = namespace(sql=sql) %}
    {% for stand_in, value in run_values().items() %}
        {% set result.sql = result.sql | replace(value, stand_in) %}
    {% endfor %}
    {{ return(result.sql) }}
{% endmacro %}


{% macro with_run_values(sql) %}
    {% set result = namespace(sql=sql) %}
    {% for stand_in, value in run_values().items() %}
        {% set result.sql = result.sql | replace(stand_in, value) %}
    {% endfor %}
    {{ return(result.sql) }}
{% endmacro %}


{# The columns of each model that a node reads, and the SQL of each view. A plan holds only while these do. #}
{% macro shapes_behind(node) %}
    {% set query %}
        select concat(pg_get_viewdef(attrelid), string_agg(attname || ' ' || format_type(atttypid, atttypmod), ',' order by attnum))
        from pg_attribute where attrelid = %s::regclass and attnum > 0 group by attrelid
    {% endset %}
    {% set shapes = [] %}
    {% for parent_id in node.depends_on.nodes if parent_id in graph.nodes %}
        {% set parent = graph.nodes[parent_id] %}
        {% if parent.config.materialized != 'ephemeral' %}
            {% do shapes.append(first_row(query, [parent.relation_name])[0]) %}
        {% endif %}
        {% if parent.config.materialized in ('ephemeral', 'view') %}
            {% do shapes.extend(shapes_behind(parent)) %}
        {% endif %}
    {% endfor %}
    {{ return(shapes) }}
{% endmacro %}
