{# When a model is rebuilt whole, and how touched keys are replaced when it is not. Both override dbt's own macros. #}

{# Patching is only safe on a table built by the same logic, from parents whose every change the model follows. #}
{% macro should_full_refresh() %}
    {% if not execute or flags.FULL_REFRESH or target.name != 'prod' or config.get('full_refresh') %}
        {{ return(true) }}
    {% endif %}

    {% set reads = "(?:touched|changes|versions|current_rows)\\(\\s*(?:ref|source)\\([^)]*?(\\w+)['\"]\\s*\\)" %}
    {% set followed = modules.re.findall(reads, model.raw_code) %}
    {% set conditions = ["daybook.model_fingerprint('" ~ model.alias ~ "') = '" ~ fingerprint() ~ "'"] %}
    {% for parent in model.depends_on.nodes %}
        {% set kind = parent.split('.')[0] %}
        {% set name = parent.split('.')[-1] %}
        {% if kind == 'source' and name not in followed %}
            {{ return(true) }}
        {% elif kind not in ('source', 'seed') %}
            {% set states = "('published', 'changed')" if name in followed else "('published')" %}
            {% do conditions.append("daybook.model_state('" ~ graph.nodes[parent].alias ~ "') in " ~ states) %}
        {% endif %}
    {% endfor %}

    {% set can_patch = followed and first_row('select ' ~ conditions | join(' and '))[0] %}
    {{ return(not can_patch) }}
{% endmacro %}


{% macro fingerprint() -%}
    {{ local_md5([
        env_var('DAYBOOK_PROJECT', ''), this, model.raw_code, config.get('materialized'), config.get('unique_key')
    ] | join('|')) }}
{%- endmacro %}


{#
    delete+insert by touched key. dbt's own only deletes the keys that the new rows contain, so a deleted row or an
    emptied group would stay. Both forms of each row go to the change log, for later models, the audit and publish.
#}
{% macro postgres__get_incremental_delete_insert_sql(arguments) %}
    {% set width, has_guesses = first_row(
        "select relnatts, to_regclass('pg_temp.guessed') is not null from pg_class where oid = 'pg_temp.touched'::regclass"
    ) %}
    {% set key = key_columns(arguments.unique_key).split(',')[:width] | join(',') %}
    {% set new_rows = arguments.temp_relation %}

    do $check$ begin
        if exists (select {{ key }} from {{ new_rows }} except select * from touched) then
            raise 'A recomputed row has a key that was not touched. Give touched() the expression that becomes {{ key }}.';
        end if;
    end $check$;

    {% if has_guesses %} {{ drop_wrong_guesses(key, new_rows) }} {% endif %}

    with removed as (delete from {{ this }} where ({{ key }}) in (select * from touched) returning *)
    insert into {{ changes(this) }} select * from removed union all select * from {{ new_rows }};

    select daybook.record_patch('{{ model.alias }}') where exists (select from {{ changes(this) }});

    insert into {{ this }} select * from {{ new_rows }}
{% endmacro %}


{#
    A changed row of a dimension touches every fact that ever named it. Were all of those logged, each aggregate would
    recompute most of history. So a key that only touch() named, and whose rows are as they were, is left alone.
#}
{% macro drop_wrong_guesses(key, new_rows) %}
    create temp table unchanged as
    select * from guessed except (select * from touched except all select * from guessed);
    analyze unchanged;

    delete from unchanged where row(unchanged.*) in (
        select {{ key }} from (
            select {{ key }}, row(was.*)::text as _image, -1 as _side from {{ this }} as was
            where ({{ key }}) in (select * from unchanged)
            union all
            select {{ key }}, row(now.*)::text, 1 from {{ new_rows }} as now
            where ({{ key }}) in (select * from unchanged)
        ) as both_sides
        group by {{ key }}, _image having sum(_side) <> 0
    );

    delete from touched where row(touched.*) in (select * from unchanged);
    delete from {{ new_rows }} where ({{ key }}) in (select * from unchanged);
{% endmacro %}


{% macro first_row(query) %}
    {% set connection, cursor = adapter.add_query(query, auto_begin=false) %}
    {{ return(cursor.fetchone()) }}
{% endmacro %}
