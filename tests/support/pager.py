"""What the fixture `pager` has heard."""

ROUTES = "schedules: false\nalert_routes: [pager]\nevent_routes: [ready]\nheartbeat: monitor\n"


def heard(pager, text):
    return [f"{message['title']}\n{message['message']}" for _, _, message in pager.taken if text in message["title"]]


def watch(live):
    assert live.wait(live.trigger("platform_watchdog"), "platform_watchdog") == "success"
