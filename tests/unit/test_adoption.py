"""`daybook init --dbt-project`"""

import pytest
import yaml

from daybook.core.errors import Refused
from daybook.operations.project.adoption import adopt

FILES = {
    "dbt_project.yml": "# Ours\nname: acme\nmacro-paths:\n  - sql/macros\n\n# Where\nprofile: 'acme' # local\n",
    "profiles.yml": "acme: {password: hunter2}",
    "target/manifest.json": "{}",
    "models/staging/sources.yml": (
        "sources:\n  - name: app  # the shop\n    database: live\n    tables: [{name: orders}]\n"
        "  - {name: bank, schema: public, tables: [{name: payouts}]}\n"
    ),
    "models/staging/stg_orders.sql": "select * from {{ source('app', 'orders') }}",
    "models/finance/logs/revenue.sql": "{{ config(tags=['reports']) }} select 1",
}


@pytest.fixture
def original(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "acme" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "acme" / name).write_text(text)
    return tmp_path / "acme"


def test_only_yaml_is_changed_and_each_choice_is_told(original, tmp_path):
    told = "\n".join(adopt(tmp_path / "new", original))
    project = tmp_path / "new" / "dbt_project"
    assert (project / "dbt_project.yml").read_text() == (
        '# Ours\nname: acme\nmacro-paths: ["sql/macros", "{{ env_var(\'DBT_DAYBOOK_MACROS\') }}"]\n\n'
        "# Where\nprofile: daybook # local\n"
    )
    sources = (project / "models/staging/sources.yml").read_text()
    assert "# the shop" in sources
    assert yaml.safe_load(sources)["sources"] == [
        {"name": "app", "schema": "raw_app", "database": "{{ target.database }}", "tables": [{"name": "orders"}]},
        {"name": "bank", "schema": "raw_bank", "tables": [{"name": "payouts"}]},
    ]
    assert all((project / name).read_text() == text for name, text in FILES.items() if name.endswith(".sql"))
    assert "hunter2" not in (project / "profiles.yml").read_text()
    assert not (project / "target").exists()
    assert yaml.safe_load((tmp_path / "new" / "daybook.yml").read_text())["publish"] == ["path:models/finance"]
    assert "daybook source add bank URL" in told
    assert "revenue.sql uses the tag `reports`" in told


def test_a_wrong_folder_is_refused_before_anything_is_written(original, tmp_path):
    with pytest.raises(Refused, match=r"has no dbt_project\.yml"):
        adopt(tmp_path / "new", original / "models")
    with pytest.raises(Refused, match="is inside the dbt project"):
        adopt(original / "new", original)
    assert not (tmp_path / "new").exists()
