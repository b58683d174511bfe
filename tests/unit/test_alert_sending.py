"""No one message can silence a route."""

import json
from http.server import BaseHTTPRequestHandler

from daybook.core.site import Site
from daybook.operations.alerts.sending import send, shortened
from tests.support.servers import serving


class Picky(BaseHTTPRequestHandler):
    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_taken = len(message["message"]) <= 1024
        if is_taken:
            self.server.taken.append(message["title"])
        self.send_response(200 if is_taken else 400)
        self.end_headers()


def test_a_long_message_keeps_its_start_and_its_end():
    text = shortened(f"Cause: {'é' * 2000}\nRunbook: here", 1000)
    assert len(text.encode()) <= 1000
    assert text.startswith("Cause: é")
    assert text.endswith("Runbook: here")


def test_a_route_that_refuses_the_body_still_gets_the_title():
    with serving(Picky) as server:
        secret = server.url.replace("http://", "json%3A%2F%2F").replace(":", "%3A")
        assert send(Site(None, lambda _: f"generic://:{secret}@"), "pager", "It is blocked", "x" * 5000)
    assert server.taken == ["It is blocked"]
