"""An HTTP server on loopback whose answers a test scripts."""

import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@dataclass
class Answer:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    delay: float = 0
    drip: str | None = None
    """The part, head or body, that comes a byte at a time."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        # The last answer for a path is repeated for ever.
        answers = self.server.answers.get(self.path.partition("?")[0], [self.server.otherwise])
        answer = self.server.gate() or (answers.pop(0) if len(answers) > 1 else answers[0])
        time.sleep(answer.delay)
        with suppress(ConnectionError):
            if answer.drip == "head":
                return self._drip(b"HTTP/1.1 200 OK\r\nX: " + b"x" * 200)
            self.send_response(answer.status)
            for name, value in {"Content-Length": len(answer.body), **answer.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            if answer.drip:
                return self._drip(answer.body[:200])
            self.wfile.write(answer.body[: len(answer.body) // 2] if answer.cut else answer.body)
        return None

    def _drip(self, content):
        for byte in content:
            self.wfile.write(bytes([byte]))
            time.sleep(0.02)

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answers, server.requests, server.otherwise = {}, [], Answer(status=404)
        # It may answer in place of any path, as a rate limit does.
        server.gate = lambda: None
        server.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
