{# The day that an instant falls on in the business time zone, whatever zone the session is in. #}
{% macro business_date(instant) -%}
    {{ business_time(instant) }}::date
{%- endmacro %}


{# What the business's clock showed at that instant. #}
{% macro business_time(instant) -%}
    ({{ instant }} at time zone {{ dbt.string_literal(env_var('DBT_TIMEZONE')) }})
{%- endmacro %}
