"""A model hub on loopback, which can be made to misbehave."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos = {}
        self.requests = []
        self.downloads = []  # Each is a file's name and the offset that was asked for.
        self.tokens = []
        self.refusals = []  # The status and headers for each of the next requests.
        self.corrupt = False
        self.honour_ranges = True
        self.break_after = None  # Bytes that a connection carries before it is dropped.
        self.hold_after = None  # Bytes after which a download waits for `proceed`.
        self.proceed = threading.Event()
        self.claimed_size = None

    def add_folder(self, repo, folder):
        self.repos[repo] = {file.name: file.read_bytes() for file in folder.iterdir()}

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        parts = unquote(self.path).removeprefix("/api/models").strip("/").split("/", 4)
        files = hub.repos.get("/".join(parts[:2]))
        hub.tokens.append(self.headers["authorization"])
        if hub.refusals:
            status, headers = hub.refusals.pop(0)
            self.answer(status, b"not now", headers)
        elif hub.tokens[-1] == "Bearer expired":
            self.answer(401, b"no")
        elif files is None:
            self.answer(403, b"no")
        elif parts[2] == "tree":
            self.answer(200, json.dumps([self.listed(*file) for file in files.items()]).encode())
        else:
            self.download(parts[4], files[parts[4]])

    def listed(self, path, content):
        git_hash = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
        item = {"type": "file", "path": path, "size": len(content), "oid": git_hash}
        if not path.endswith(".json"):
            item["lfs"] = {"oid": hashlib.sha256(content).hexdigest()}
            item["size"] = self.server.claimed_size or len(content)
        return item

    def download(self, path, content):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        hub.downloads.append((path, start))
        if hub.corrupt:
            content = content[:-1] + bytes([content[-1] ^ 1])
        partial = start and hub.honour_ranges
        body = content[start:] if partial else content
        self.send_response(206 if partial else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        first = body[: hub.break_after or hub.hold_after]
        self.wfile.write(first)
        if hub.hold_after and hub.proceed.wait(120):
            self.wfile.write(body[len(first) :])

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for header in (headers or {}).items():
            self.send_header(*header)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
