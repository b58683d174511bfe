"""Where a project reads run_date."""

import pytest

from daybook.transform import guards, run_dates

DATE = "{{ var('run_date') }}"


@pytest.mark.parametrize(
    ("template", "is_guarded"),
    [
        (f"{{% if is_incremental() %}} where day = '{DATE}' {{% endif %}}", True),
        (f"{{% if execute and is_incremental() %}} {DATE} {{% endif %}}", True),
        ("{% if is_incremental() %} {{ utils.today() }} {% endif %}", True),
        (f"{{% if is_incremental() %}} 1 {{% else %}} {DATE} {{% endif %}}", False),
        (f"{{% if is_incremental() or true %}} {DATE} {{% endif %}}", False),
        (f"{{% if not is_incremental() %}} {DATE} {{% endif %}}", False),
        (f"select {DATE} {{% if is_incremental() %}} where {DATE} {{% endif %}}", False),
        (f"{{% if not is_incremental() %}} 1 {{% else %}} {DATE} {{% endif %}}", True),
        ("{% set day = var('run_date') %} {% if is_incremental() %} {{ day }} {% endif %}", True),
        ("{% set day = var('run_date') %} {% set same = day %} {{ same }}", False),
        ("select 1 {{ only_new() }}", True),
        ("select {{ utils.today() }}", False),
        (f"select today() {{# {DATE} #}}", False),
    ],
)
def test_whether_a_whole_build_is_the_same_on_any_day(template, is_guarded):
    macros = guards.Macros.of({"today": DATE, "only_new": "{% if is_incremental() %} {{ today() }} {% endif %}"})
    assert guards.only_when_incremental(template, macros) == is_guarded


def test_a_macro_is_dated_through_the_macros_that_it_calls():
    macros = {"today": DATE, "age": "{{ today() }} - born", "vat": "0.2"}
    assert run_dates.matching_macros(run_dates.READ, macros) == {"today", "age"}


@pytest.mark.parametrize(
    ("name", "text", "is_read_at_parse"),
    [
        ("m.sql", f"select '{DATE}', '{{{{ var(\"end_date\", 'x') }}}}'", False),
        ("m.sql", "{{ config(pre_hook='delete where d = ' ~ var('run_date')) }}", True),
        ("m.sql", f"{{% set hook %}} {DATE} {{% endset %}}", True),
        ("m.yml", f"where: {DATE}", True),
    ],
)
def test_whether_a_date_may_end_up_in_a_config(tmp_path, name, text, is_read_at_parse):
    (tmp_path / name).write_text(text)
    assert run_dates.are_read_in(tmp_path)
    assert run_dates.are_read_at_parse(tmp_path) == is_read_at_parse
