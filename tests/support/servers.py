"""HTTP servers on loopback, for the product to call."""

import json
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@contextmanager
def serving(handler):
    """Gives the server, with its address as `url`."""
    quiet = type("Quiet", (handler,), {"log_message": lambda *_: None})
    with ThreadingHTTPServer(("127.0.0.1", 0), quiet) as server:
        server.url, server.status, server.taken = f"http://127.0.0.1:{server.server_port}", 200, []
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            # Or its thread would spin on the closed socket, and slow every later test.
            server.shutdown()


class Inbox(BaseHTTPRequestHandler):
    """Answers with the server's `status`, and keeps (path, headers, body) of what it took."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.server.status == 200:
            self.server.taken.append((self.path, self.headers, json.loads(body or "null")))
        self.send_response(self.server.status)
        self.end_headers()

    do_GET = do_POST
