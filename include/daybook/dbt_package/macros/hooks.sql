{# What runs before and after each model, in the model's own transaction. #}

{# Whether the model's rows go through the gate. A report reads only what is published. #}
{% macro is_gated() %}
    {{ return(execute and target.name == 'prod' and 'reports' not in model.tags) }}
{% endmacro %}


{# Only the holder of the warehouse's lock writes to production. #}
{% macro check_lock() %}
    {% if is_gated() %}
        select daybook.require_lock({{ env_var('DAYBOOK_EPOCH', -1) | int }})
    {% endif %}
{% endmacro %}


{# After a whole build: refuse null and repeated keys from now on, and tell later steps that any row may differ. #}
{% macro record_build() %}
    {% if execute and config.get('materialized') not in ('view', 'materialized_view') %}
        {% set key = key_columns(config.get('unique_key') or []) %}
        {% if key and config.get('materialized') in ('table', 'patched') %}
            {{ enforce_key(key) }}
        {% elif key and target.name != 'prod' %}
            {{ offer_key(key) }}
        {% endif %}
        analyze {{ this }};
    {% endif %}
    {% if is_gated() %}
        drop table if exists {{ changes(this) }};
        create table {{ changes(this) }} (
            like {{ this }}, _daybook_tick bigint default current_setting('daybook.tick')::bigint
        );
        {% if config.get('grants') %} {{ hide_from_analysts() }} {% endif %}
        {% if model.config.meta.daybook_personal %} {{ hide_personal(this) }} {{ hide_personal(changes(this)) }} {% endif %}
        select daybook.record_rebuild(
            '{{ dbt.escape_single_quotes(ledger_name(this)) }}',
            '{{ fingerprint() if config.get("materialized") == "patched" }}'
        );
        {% if is_windowed() %} {{ record_forms() }} {% endif %}
    {% endif %}
{% endmacro %}


{# dbt applies the model's own grants after this. #}
{% macro hide_from_analysts() %}
    do $hide$ begin
        if to_regrole('analyst') is not null then
            revoke all on {{ this }}, {{ changes(this) }} from analyst;
        end if;
    end $hide$;
{% endmacro %}


{% macro hide_personal(relation) %}
    select daybook.hide_from_analysts(
        '{{ dbt.escape_single_quotes(relation | string) }}',
        array(select json_array_elements_text('{{ dbt.escape_single_quotes(tojson(model.config.meta.daybook_personal)) }}'))
    );
{% endmacro %}


{# `daybook diff` pairs rows by it. But the unique_key of an incremental model need not be unique. #}
{% macro offer_key(key) %}
    {% if config.get('materialized') == 'incremental' and config.get('incremental_strategy') != 'microbatch' %}
        do $key$ begin
            alter table {{ this }} add primary key ({{ key }});
        exception when integrity_constraint_violation or invalid_table_definition then
        end $key$;
    {% endif %}
{% endmacro %}


{# A contract may have given the table its primary key already. #}
{% macro enforce_key(key) %}
    do $key$ begin
        alter table {{ this }} add primary key ({{ key }});
    exception when invalid_table_definition then
        if exists (select from {{ this }} where not row({{ key }}) is not null) then
            raise 'The key of % contains null values.', $name${{ model.name }}$name$;
        end if;
        create unique index on {{ this }} ({{ key }});
    end $key$;
{% endmacro %}


{# A stateful model that has no day to add in this call. Its tests and its children still run. #}
{% materialization unchanged, adapter='postgres' %}
    {% call statement('main') %} {{ check_lock() }}; {{ record_build() }} {% endcall %}
    {% do store_raw_result('main', message='unchanged', code='', rows_affected=0) %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}
