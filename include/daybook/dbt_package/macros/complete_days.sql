{# A day is complete once its source has been read after its end. Raw also has rows of today, and of days not yet run. #}
{% macro day_is_complete(day, source) -%}
    ({{ day }} <@ (select daybook.complete_days({{ dbt.string_literal(source) }})))
{%- endmacro %}


{# touched(relation, day), for complete days only. A day is also touched when it becomes complete. #}
{% macro of_complete_days(relation, day, source) -%}
    {%- do config(materialized='patched') -%}
    {%- set rows = relation ~ ' where ' ~ day_is_complete(day, source) -%}
    {%- if execute and target.name == 'prod' -%}
        {%- set facts = {'schema': relation.schema, 'table': relation.identifier, 'key': day, 'complete_in': source} -%}
        {%- set rows = mark(facts, rows) -%}
    {%- endif -%}
    (select * from {{ rows }}) as of_complete_days
{%- endmacro %}


{# The day on which that source was last read. #}
{% macro open_day(source) -%}
    {{ business_date('(select daybook.read_at(' ~ dbt.string_literal(source) ~ '))') }}
{%- endmacro %}
