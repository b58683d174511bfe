"""The engine and the project stay apart. `make lint` holds the layers within the engine."""

import ast
import re
import subprocess
import sys

import daybook
from include.shop.extension import FILES
from tests.support.project import ROOT

ENGINE = ROOT / "include" / "daybook"
DEMO_WORDS = r"(?i)\bshops?\b|_shop|shop_|\bcfo|_cfo|online.retail|orders_|fct_|dm_sales|dim_(customer|product)"


def engine_files():
    return [path for path in ENGINE.rglob("*") if path.suffix in (".py", ".sql", ".html")]


def test_the_engine_names_nothing_of_the_demo():
    assert len(engine_files()) > 100
    assert [path for path in engine_files() if re.search(DEMO_WORDS, path.read_text())] == []


def test_only_the_ledger_has_sql_on_its_tables():
    migrations = "".join(path.read_text() for path in ENGINE.glob("ledger/migrations/*.sql"))
    tables = re.findall(r"create (?:table|view) daybook\.(\w+)", migrations)
    in_sql = rf"(?i)(from|into|join|update|table|truncate|lock|copy)\s+daybook\.({'|'.join(tables)})\b"
    users = [path for path in engine_files() if re.search(in_sql, path.read_text())]
    assert {path.relative_to(ENGINE).parts[0] for path in users} == {"ledger"}


def test_each_sql_file_sits_beside_its_caller():
    scripts = [path for path in ENGINE.rglob("*.sql") if path.parent.name not in ("migrations", "macros")]
    assert len(scripts) > 10
    for script in scripts:
        assert any(f'"{script.name}"' in path.read_text() for path in script.parent.glob("*.py")), script


def test_the_project_uses_only_public_names():
    used = set()
    for path in [*ROOT.glob("dags/*.py"), *ROOT.glob("include/shop/*.py"), *ROOT.glob("examples/*/dags/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("daybook"):
                used |= {f"{node.module}.{each.name}" for each in node.names}
            elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "daybook":
                used.add(ast.unparse(node))
    assert used == {f"daybook.{name}" for name in daybook.PUBLIC}


def test_the_manual_explains_each_public_name():
    page = (ROOT / "docs" / "own-dags.md").read_text()
    assert [name for name in daybook.PUBLIC if f"`{name}" not in page] == []


def test_the_demo_lists_files_that_exist_and_all_of_its_package():
    package = {str(path.relative_to(ROOT)) for path in ROOT.glob("include/shop/*.*")}
    assert package <= set(FILES)
    assert [name for name in FILES if not (ROOT / name).is_file()] == []


def test_a_command_starts_without_the_slow_imports():
    code = "import sys, daybook.cli.main, include.shop.extension; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "daybook.cli.status" in loaded
    assert {"airflow", "boto3", "dbt", "great_expectations", "pandas", "pyarrow"}.isdisjoint(loaded)


def test_no_clock_decides_what_a_run_covers():
    python = [*ROOT.glob("dags/*.py"), ENGINE / "core" / "days.py", ROOT / "include" / "shop" / "report.py"]
    for stage in ("extract", "load", "transform", "audit", "publish"):
        python += (ENGINE / stage).rglob("*.py")
    # That file passes on a user's own clock.
    macros = [path for path in ENGINE.glob("dbt_package/macros/*.sql") if path.name != "windowed.sql"]
    models = [*(ROOT / "dbt_project" / "models").rglob("*.sql"), *macros]
    assert len(python) > 10 < len(models)
    assert [path for path in python if re.search(r"\.(now|today|utcnow)\(|time\.time\(", path.read_text())] == []
    clock = r"(?i)now\(|current_(date|timestamp)|clock_timestamp|run_started_at"
    assert [path for path in models if re.search(clock, path.read_text())] == []
