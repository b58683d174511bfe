"""The CFO's jobs and those of the person on call, in a browser."""

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE, confirm, logged_in, look, needs_browser
from tests.support.project import eventually

pytestmark = needs_browser
ACCEPT = "/daybook/do/accept?table=shop.orders&check=amount_not_negative"


def click(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def decisions(live):
    return live.warehouse("select kind, who, why from daybook.decisions order by decision_id")


@pytest.mark.long
def test_a_viewer_reads_any_days_report_and_can_change_nothing(live):
    live.set_paused("report_cfo_daily", False)
    live.order(1, 1, 100)
    live.order(2, 8, 1234567.5)
    live.order(3, 8, 50, region="<b>south</b>")
    live.sh("daybook run 2026-03-01 2026-03-08")
    live.settle()
    live.order(4, 9, -1)
    live.sh("daybook run 2026-03-09", exit_code=1)

    with logged_in(live, "viewer", "/daybook/report") as page:
        shown = look(page, "report")
        for part in ("8 March 2026", "1,234,717.50 to date, since 2026-03-01", "<b>south</b>", "100.0%", "kept back"):
            assert part in shown
        with page.expect_download() as download:
            click(page, "CSV")
        assert "2026-03-08,north,EUR,1,1234567.5000" in download.value.path().read_text()
        click(page, "← Previous")
        assert "no sales" in look(page, "no_sales")
        page.fill("[name=day]", "2026-03-01")
        page.get_by_role("button", name="Show").click()
        page.wait_for_url("**/report/2026-03-01")
        assert page.goto("/daybook/report/2026-03-20").status == 404

        page.goto("/")
        expect(page.get_by_text("Daybook is blocked.")).to_be_visible(timeout=60_000)
        expect(page.get_by_role("link", name="Daybook", exact=True)).to_be_visible(timeout=60_000)
        page.goto("/daybook/health")
        assert "Kept back since" in look(page, "health_of_viewer")
        assert page.get_by_role("link", name="Accept").count() == 0
        click(page, "Runbook")
        assert page.inner_text(":target") == "A check blocks"
        look(page, "runbook")
        assert [page.goto(ACCEPT).status, page.request.post(ACCEPT, form={"why": "x"}).status] == [403, 403]

    # As another site's form would, it has the login and lacks the seal.
    forged = httpx.post(live.airflow.url + ACCEPT, data={"why": "x"}, headers=live.login("operator"))
    assert (forged.status_code, decisions(live)) == (403, [])


@pytest.mark.long
def test_an_operator_decides_reruns_and_rolls_back_under_their_own_login(live):
    live.order(1, 1, 100)
    live.sh("daybook run 2026-03-01")
    for order_id in (2, 3):
        live.order(order_id, 2, -order_id)
    live.sh("daybook run 2026-03-02", exit_code=1)

    with logged_in(live, "operator", "/daybook/health") as page:
        assert "-3.0000" in look(page, "health_blocked")
        click(page, "quarantine")
        assert "Quarantine 1 row of shop.orders?" in look(page, "ask")
        confirm(page, "a test order")
        look(page, "done")
        live.settle()
        page.goto("/daybook/health")
        click(page, "Accept")
        confirm(page, "a credit")
        live.settle()
        assert live.orders() == {1: 100, 3: -3}
        page.goto("/daybook/health")
        assert "Open" not in look(page, "health_mended").partition("Latest failures")[2]

        live.update("orders", 1, amount=7)
        click(page, "Run days")
        page.set_viewport_size({"width": PHONE, "height": 850})
        page.fill("[name=first]", "2026-03-01")
        page.check("[name=reextract]")
        look(page, "run")
        page.get_by_role("button", name="Preview").click()
        confirm(page, "the price was wrong")
        live.settle()
        assert live.orders()[1] == 7
        latest = "select triggering_user_name, content from dag_run join dag_run_note on dag_run_id = id order by id"
        who, note = live.metadata(latest)[-1]
        assert who.startswith("operator")
        assert note.startswith("the price was wrong\n\n---\n\n**Daybook:** ran 2026-03-01.")

        page.goto("/daybook/publications")
        assert "1 of fct_orders" in look(page, "publications")
        click(page, "Changes since")
        assert "-93" in look(page, "since")
        page.go_back()
        click(page, "Roll back to 1")
        assert "+96" in look(page, "ask_rollback")
        confirm(page, "too soon")
        assert live.orders() == {1: 100}
        page.goto("/daybook/health")
        look(page, "health_held")
        click(page, "Approve")
        confirm(page, "looked at")
        live.settle()
    assert live.orders() == {1: 7, 3: -3}
    assert [(kind, who) for kind, who, _ in decisions(live)] == [
        (kind, "operator") for kind in ("quarantine", "accept", "rollback", "approve")
    ]


@pytest.mark.long
def test_the_trigger_form_works_as_it_is_and_the_report_has_today(live):
    live.set_paused("report_cfo_daily", False)
    live.shop("insert into orders values (1, null, 'paid', 'north', 'EUR', 10, now())")
    with logged_in(live, "operator", "/dags/orders_daily") as page:
        page.get_by_role("button", name="Trigger").first.click()
        page.get_by_role("dialog").get_by_role("button", name="Trigger").last.click()
        [(run_id,)] = eventually(lambda: live.metadata("select run_id from dag_run where dag_id = 'orders_daily'"))
        assert live.wait(run_id) == "success"
        live.settle()
        page.goto("/daybook/report")
        look(page, "empty_report")
        click(page, "Today so far")
        shown = look(page, "today")
    assert ("is not complete" in shown, "10.00" in shown) == (True, True)


@pytest.mark.long
def test_a_run_that_is_cleared_and_green_no_longer_says_that_it_is_blocked(live):
    live.order(1, 1, -1)
    live.sh("airflow dags backfill orders_daily -s 2026-03-01", exit_code=1)
    assert "Blocked" in live.metadata("select content from dag_run_note")[0][0]
    live.update("orders", 1, amount=1)
    live.sh("airflow dags backfill orders_daily -s 2026-03-01 --reset-dagruns")
    [(run_id, note)] = live.metadata("select run_id, content from dag_run join dag_run_note on dag_run_id = id")
    assert run_id.startswith("backfill__2026-03-01")
    assert ("Blocked" in note, "Published" in note) == (False, True)
