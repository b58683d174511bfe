"""A file or a key that would not be honoured is refused by name."""

import pytest

from daybook.audit.subjects import require_sound_files
from daybook.core.contracts import contract_of, require_no_stray_contract
from daybook.core.errors import Refused
from daybook.core.settings import load_settings
from daybook.core.site import Site
from tests.support.project import copy_project

TABLE = "{key: [id], columns: {id: bigint}}"
SUITE = "include/expectations/shop/orders.yml"
CHECK = "{name: same, severity: warn, type: any}"


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("daybook.yaml", "timezone: UTC", "daybook.yaml would be ignored"),
        ("daybook.yml", "start_date: 2026-03-01\nstart_date: 2026-03-02", "line 2: `start_date` is there twice"),
        ("daybook.yml", "start_date: 2026-03-01\nenvironments: {dev: {}, prod: {timzone: UTC}}", "`timzone`"),
        ("include/sources/app.yaml", "", "app.yaml would be ignored"),
        ("include/sources/more/app.yml", "", "app.yml would be ignored"),
        ("include/sources/app.yml", f"tables: {{t: {TABLE}, t: {TABLE}}}", "`t` is there twice"),
        ("include/sources/app.yml", f"name: other\ntables: {{t: {TABLE}}}", "Remove `name`"),
        ("include/sources/app.yml", f"dags: orders\ntables: {{t: {TABLE}}}", "both have the DAG orders_daily"),
        ("include/sources/app.yml", "tables: {t: {key: [id], columns: {id: int}, left_out: [id]}}", "under both"),
        ("include/sources/models.yml", f"tables: {{t: {TABLE}}}", "stands for dbt's models"),
        ("include/contracts/mine.yaml", "", "mine.yaml would be ignored"),
        ("include/contracts/mine.yml", "dag_id: other", "Remove `dag_id`"),
        (SUITE, "model: m\nvolume: [{}]", "need `day`"),
        (SUITE, f"model: m\nchecks: [{CHECK}, {CHECK}]", "two checks are called same"),
        (SUITE, "model: m\nday: d\nvolume: [{since: 2026-02-01, until: 2026-01-01}]", "`since` is after `until`"),
    ],
)
def test_it_is_refused(tmp_path, path, text, cause):
    def read_everything():
        site = Site(load_settings(home=tmp_path), str)
        require_no_stray_contract(site.settings)
        contract_of(site, "mine")
        require_sound_files(site)

    copy_project(tmp_path)
    (tmp_path / "include/sources/README.md").write_text("Notes may stay.")
    read_everything()
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(text)
    with pytest.raises(Refused, match=cause):
        read_everything()
