"""A small help-desk API to try the example against. It makes up the same tickets for a day each time it is asked."""

import json
from datetime import datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit


class Desk(BaseHTTPRequestHandler):
    tickets_a_day = 25
    page_size = 10

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        start, first = datetime.fromisoformat(query["updated_from"]), int(query.get("offset", 0))
        last = min(first + self.page_size, self.tickets_a_day)
        tickets = [
            {
                "ticket_id": start.toordinal() * 10**7 + n,
                "subject": f"Parcel {n}",
                "refund": n / 10,
                "updated_at": str(start),
            }
            for n in range(first, last)
        ]
        following = f"/tickets?{urlencode(query | {'offset': last})}" if last < self.tickets_a_day else None
        self.answer(200, json.dumps({"data": tickets, "next": following}))

    def answer(self, status: int, body: str, **headers: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", 8765), Desk).serve_forever()
