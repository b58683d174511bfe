{# What runs before and after each model, in the model's own transaction. Reports read only what is published. #}

{# A mart has a key, and only the holder of the warehouse's lock writes to production. #}
{% macro check_lock() %}
    {% if execute and model.fqn[1] == 'marts' and not config.get('unique_key') %}
        {% do exceptions.raise_compiler_error("A mart needs a key. Add {{ config(unique_key='...') }} to " ~ model.name) %}
    {% endif %}
    {% if execute and target.name == 'prod' and 'reports' not in model.tags %}
        select daybook.require_lock({{ env_var('DAYBOOK_EPOCH', -1) | int }})
    {% endif %}
{% endmacro %}


{# After a whole rebuild: refuse null and repeated keys from now on, and tell later steps that any row may differ. #}
{% macro record_build() %}
    {% if execute and not is_incremental() %}
        {% set key = config.get('unique_key') %}
        {% if config.get('materialized') != 'view' %}
            {% if key %} alter table {{ this }} add primary key ({{ key_columns(key) }}); {% endif %}
            analyze {{ this }};
        {% endif %}
        {% if target.name == 'prod' and 'reports' not in model.tags %}
            drop table if exists {{ changes(this) }};
            create table {{ changes(this) }} (like {{ this }});
            select daybook.record_rebuild('{{ model.alias }}', '{{ fingerprint() }}');
        {% endif %}
    {% endif %}
{% endmacro %}
