"""A web server on loopback whose answers the test decides, faults included. It can stand in front of SeaweedFS."""

import hashlib
import http.client
import re
import ssl
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import PATIENCE, Skipped

sys.path.append(str(Path(__file__).resolve().parents[2] / "tools" / "bench"))
import seaweed  # noqa: E402

QUICK = {"http_retry_initial_backoff_ms": 1, "http_max_tries": 3}


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    framing: str = "length"  # or "chunked", or "none"
    fault: str = ""  # "cut" or "stall", half way through the body


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        web = self.server
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = web.answer(self)
        web.log.append((self.command, self.path, self.headers, len(reply.body)))
        self.send_response_only(reply.status)
        framing = {"length": {"Content-Length": len(reply.body)}, "chunked": {"Transfer-Encoding": "chunked"}}
        for name, value in {**reply.headers, **framing.get(reply.framing, {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(reply.body), reply.body) if reply.framing == "chunked" else reply.body
        if self.command != "HEAD":
            self.wfile.write(body[:len(body) // 2] if reply.fault else body)
        if reply.fault == "stall":
            web.stalled.set()
            web.closing.wait(PATIENCE)
        self.close_connection = bool(reply.fault) or reply.framing == "none"

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = serve

    def log_message(self, *_):
        pass


class Web(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, answer, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answer, self.log = answer, []
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        if not isinstance(sys.exception(), OSError):
            super().handle_error(*_)

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def bytes_sent(self):
        return sum(size for *_, size in self.log)


def static(request, body):
    """As a server of files answers, with ranges."""
    headers = {"ETag": f'"{len(body)}-{hashlib.md5(body[:1000]).hexdigest()}"', "Accept-Ranges": "bytes"}
    asked = re.fullmatch(r"bytes=(\d+)-(\d+)", request.headers.get("Range", ""))
    if not asked:
        return Reply(200, body, headers)
    first, last = int(asked[1]), min(int(asked[2]), len(body) - 1)
    if first > last:
        return Reply(416)
    return Reply(206, body[first:last + 1], {**headers, "Content-Range": f"bytes {first}-{last}/{len(body)}"})


def is_later_range(request):
    return not request.headers.get("Range", "bytes=0-").startswith("bytes=0-")


class Store:
    """The one SeaweedFS of a test program."""
    running = None
    keys = f"'{seaweed.KEY_ID}', '{seaweed.SECRET}'"

    @classmethod
    def get(cls):
        if not cls.running:
            raise Skipped("SeaweedFS needs micromamba")
        cls.running.warm_up()
        return cls.running


def relay(request):
    """SeaweedFS's own answer."""
    link = http.client.HTTPConnection("127.0.0.1", Store.get().port, timeout=PATIENCE)
    try:
        link.request(request.command, request.path, request.body, dict(request.headers))
        response = link.getresponse()
        framing = ("content-length", "transfer-encoding", "connection")
        headers = {name: value for name, value in response.getheaders() if name.lower() not in framing}
        return Reply(response.status, response.read(), headers)
    finally:
        link.close()
