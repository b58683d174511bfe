"""Starting and stopping the stack."""

import psutil
import pytest


@pytest.mark.long
def test_up_again_is_harmless_and_down_leaves_no_process(live):
    pid_file = live.home / ".daybook" / "supervisor" / "pid"
    supervisor = psutil.Process(int(pid_file.read_text()))
    services = supervisor.children()
    said = live.up()
    assert "Daybook is up" in said
    assert "Schedules are idle" in said
    assert "Schedules are idle" in live.sh("daybook status")
    assert supervisor.children() == services
    started = [supervisor, *supervisor.children(recursive=True)]
    listening = {
        each.laddr.ip
        for each in psutil.net_connections()
        if each.status == "LISTEN" and each.pid in {p.pid for p in started}
    }
    assert listening == {"127.0.0.1"}
    live.down()
    assert [each for each in started if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []
