{# A model that reads through touched() is patched if the ledger has a plan that still holds, and else is a table. #}
{% materialization patched, adapter='postgres' %}
    {% set script = patch_script() %}
    {% if not script %}
        {{ return(dbt.materialization_table_default()) }}
    {% endif %}

    {{ run_hooks(pre_hooks) }}
    {% call statement('main') %}
        select daybook.start_patch('{{ dbt.escape_single_quotes(ledger_name(this)) }}');
        {{ script }}
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [this.incorporate(type='table')]}) }}
{% endmaterialization %}


{% macro patch_script() %}
    {% if not (is_gated() and env_var('DAYBOOK_PATCH', '') and load_cached_relation(this)) or config.get('full_refresh') %}
        {{ return(none) }}
    {% endif %}
    {% set script = first_row('select daybook.patch_script(%s, %s)', [ledger_name(this), fingerprint()])[0] %}
    {% if not (script and is_windowed()) %}
        {{ return(script) }}
    {% endif %}
    {# The empty table of a new warehouse is no first build. #}
    {% set has_rows = first_row('select exists (select from ' ~ this ~ ')')[0] %}
    {{ return(with_run_values(script) if has_rows else none) }}
{% endmacro %}


{# A checksum of all that a patched model's rows depend on, but for its parents' rows. #}
{% macro fingerprint() %}
    {% set code = without_run_values(model.compiled_code) if is_windowed() else model.compiled_code %}
    {% set parts = [env_var('DAYBOOK_GROUND', ''), code, tojson(model.config, sort_keys=true)] %}
    {% if is_windowed() %}
        {% do parts.append(model.checksum) %}
        {% do parts.extend(shapes_behind(model) | sort) %}
    {% endif %}
    {% if config.get('persist_docs') %}
        {% do parts.append(tojson([model.description, model.columns], sort_keys=true)) %}
    {% endif %}
    {% if config.get('contract').enforced %}
        {% do parts.append(tojson([model.columns, model.constraints], sort_keys=true)) %}
    {% endif %}
    {% for seed in seeds_behind(model) | sort(attribute='unique_id') %}
        {% set query = "select md5(string_agg(row(seed.*)::text, ',')) from " ~ seed.relation_name ~ " as seed" %}
        {% do parts.extend([first_row(query)[0], seed.checksum, seed.config.column_types]) %}
    {% endfor %}
    {{ return(local_md5(parts | join('|'))) }}
{% endmacro %}


{# The seeds that a node reads itself, or through an ephemeral model or a view. #}
{% macro seeds_behind(node) %}
    {% set seeds = [] %}
    {% for parent in node.depends_on.nodes if parent in graph.nodes %}
        {% if parent.startswith('seed.') %}
            {% do seeds.append(graph.nodes[parent]) %}
        {% elif graph.nodes[parent].config.materialized in ('ephemeral', 'view') %}
            {% do seeds.extend(seeds_behind(graph.nodes[parent])) %}
        {% endif %}
    {% endfor %}
    {{ return(seeds) }}
{% endmacro %}


{# Analysts and reports always build whole tables. For the rest, the build has set each model's full_refresh. #}
{% macro should_full_refresh() %}
    {{ return(not is_gated() or config.get('full_refresh') is true) }}
{% endmacro %}


{% macro first_row(query, values=none) %}
    {% set connection, cursor = adapter.add_query(query, auto_begin=false, bindings=values) %}
    {{ return(cursor.fetchone()) }}
{% endmacro %}
