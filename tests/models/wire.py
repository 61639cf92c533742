"""A loopback HTTP server that sends exactly the bytes that a test gives it."""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlsplit

from weebill.models import OpenAICompatible


@dataclass
class Answer:
    """`body` is JSON data, bytes, or an iterator of bytes that are sent one by one."""

    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    breaks: bool = False


def sse(*events, done=True, **options):
    lines = [f"data: {json.dumps(event)}\n\n".encode() for event in events]
    lines += [b"data: [DONE]\n\n"] * done
    return Answer(iter(lines), headers={"content-type": "text/event-stream"}, **options)


def delta(reason=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": reason}]}


def says(text):
    return sse(delta(content=text), delta("stop"))


def fragment(name=None, arguments=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def refusal(message, status=400, **headers):
    return Answer({"error": {"message": message}}, status, headers)


def pose_as_ollama(wire, **shown):
    wire.pages = {
        "/v1/models": {"data": [{"id": "small:latest", "owned_by": "library"}]},
        "/api/version": {"version": "0.12.0"},
        "/api/show": shown,
        "/api/ps": {"models": []},
    }
    return OpenAICompatible(wire.url, "small")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        wire, path = self.server, urlsplit(self.path).path
        body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "null")
        wire.seen.append(
            SimpleNamespace(
                path=self.path, headers=self.headers, body=body, port=self.client_address[1]
            )
        )
        if path.endswith(("/chat/completions", "/responses", "/messages", "/api/chat")):
            wire.chats.append(body)
            answer = wire.replies.pop(0)
        else:
            answer = wire.pages.get(path, refusal("no such page", 404))
        answer = answer() if callable(answer) else answer
        with contextlib.suppress(ConnectionError):
            self._send(answer if isinstance(answer, Answer) else Answer(answer))

    do_POST = do_GET

    def _send(self, answer):
        body, headers = answer.body, answer.headers
        if isinstance(body, dict | list):
            body, headers = (
                json.dumps(body).encode(),
                {"content-type": "application/json", **headers},
            )
        self.send_response(answer.status)
        for name, value in {**headers, "transfer-encoding": "chunked"}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        for chunk in filter(None, [body] if isinstance(body, bytes) else body):
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        self.close_connection = answer.breaks
        self.wfile.write(b"" if answer.breaks else b"0\r\n\r\n")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def wire_server():
    """Chat requests take the next of `replies`, and any other the entry of `pages`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.replies, server.pages, server.seen, server.chats = [], {}, [], []
        server.root = f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.root}/v1"
        server.handle_error = lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def deaf_address():
    """It refuses connections, and no other program can take its port meanwhile."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def set_proxy(monkeypatch, url):
    for name in ("http_proxy", "https_proxy", "all_proxy"):
        monkeypatch.setenv(name, url)
        monkeypatch.setenv(name.upper(), url)
    monkeypatch.delenv("no_proxy", raising=False)
    monkeypatch.delenv("NO_PROXY", raising=False)
