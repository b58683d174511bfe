"""The installed package, outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import releases, upgrade
from tests.support.live import Live
from tests.support.project import ROOT

pytestmark = pytest.mark.deploy
UV = Path(sys.executable).with_name("uv")


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_package_publishes_the_demo_and_removes_it(origin, tmp_path):
    package = wheel_of(ROOT, tmp_path) if origin == "wheel" else f"git+{ROOT.as_uri()}"
    with Live(daybook=install(package, tmp_path / "venv")).disposable() as live:
        subprocess.run([live.daybook, "init", live.home], check=True)
        assert "report.html" in live.up()
        days = "select count(distinct business_date) from analytics.dm_sales where business_date >= current_date - 90"
        assert live.read(days) == [(90,)]

        assert "demo remove --yes" in live.sh("daybook demo remove", exit_code=2)
        live.sh("daybook demo remove --yes")
        assert "There is no source yet" in live.up()
        subprocess.run([live.daybook, "init", tmp_path / "empty", "--empty"], check=True)
        assert project_files(live.home) == project_files(tmp_path / "empty")
        assert live.warehouse("select 1 from pg_tables where schemaname !~ '^(pg_|information_|daybook)'") == []
        assert live.metadata("select dag_id from dag order by 1") == [("platform_verify",), ("platform_watchdog",)]
        assert live.metadata("select name from asset") == []
        assert live.store("s3://reports").etags("") == {}
        assert [path for path in live.store("s3://raw").etags("") if not path.startswith("_ledger/")] == []
        assert [name for name in live.env if "SHOP" in name] == []


def test_a_project_of_the_first_release_is_upgraded_and_carries_on(tmp_path):
    releases.check_out("0.1.0", tmp_path / "old")
    daybook = install(wheel_of(tmp_path / "old", tmp_path / "old"), tmp_path / "venv")
    with Live(daybook=daybook).disposable() as live:
        subprocess.run([daybook, "init", live.home], check=True)
        live.up("--no-demo", **upgrade.SETTINGS)
        upgrade.use_the_old_release(live)
        project = live.home / "dbt_project" / "dbt_project.yml"
        project.write_text(f"{project.read_text()}\nvars: {{vat: 0.2}}\n")

        install(wheel_of(ROOT, tmp_path), tmp_path / "venv")
        assert "daybook upgrade" in live.sh("daybook up", exit_code=2)
        assert "dbt_project.yml: updated, with your edits kept" in live.start_with([daybook, "upgrade"])
        upgrade.carry_on(live)


def wheel_of(checkout, folder):
    subprocess.run([UV, "build", "--quiet", "--wheel", "--out-dir", folder, checkout], check=True)
    [wheel] = folder.glob("*.whl")
    return wheel.as_uri()


def install(package, venv):
    subprocess.run([UV, "venv", "--quiet", "--allow-existing", "--python", sys.executable, venv], check=True)
    subprocess.run([UV, "pip", "install", "--quiet", "--python", venv, f"daybook[local] @ {package}"], check=True)
    return venv / "bin" / "daybook"


def project_files(home):
    files = {str(path.relative_to(home)) for path in home.rglob("*") if path.is_file()}
    return {name for name in files if not name.startswith(".daybook/") and "__pycache__" not in name}
