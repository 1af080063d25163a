"""A stand-in for the Hugging Face Hub's bucket API on loopback, written from huggingface_hub's source.

The real client talks to it, and so does the real hf_xet, whose calls do not count towards the rate limit.
To add calls, subclass `Hub` and extend `routes`.
"""

import json
import math
import re
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from xet_stand_in import Xet

TOKEN = "hf_stand_in"
BUCKET = r"([\w.-]+/[\w.-]+)"


@dataclass
class Reply:
    body: object = None
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    query: dict
    body: bytes


@dataclass
class StoredBucket:
    private: bool = True
    files: dict = field(default_factory=dict)  # path: Xet hash


class Hub:
    def __init__(self, folder):
        self.folder = folder
        self.buckets = {}
        self.xet = Xet()
        self.calls = []  # (time, method, path)
        self.limit, self.window = 1000, 300  # the documented limit: calls, in seconds
        self.limited = 0  # calls refused for it
        self.faults = deque()  # for the next batches: a status, "partial", or "lost reply"
        self.page = 1000
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _handler(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def environment(self):
        """What points a new process at this Hub."""
        return {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": TOKEN,
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_XET_CACHE": str(self.folder / "cache"),
        }

    def patch(self, monkeypatch):
        """Point this process at this Hub."""
        for name, value in self.environment.items():
            monkeypatch.setenv(name, value)
        for name, value in {"ENDPOINT": self.url, "HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_TELEMETRY": True}.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)

    def routes(self):
        return [
            ("GET", rf"/api/buckets/{BUCKET}", self.info),
            ("GET", rf"/api/buckets/{BUCKET}/tree", self.tree),
            ("GET", rf"/api/buckets/{BUCKET}/xet-(?:read|write)-token", self.xet_token),
            ("POST", rf"/api/buckets/{BUCKET}/batch", self.batch),
            ("HEAD", rf"/buckets/{BUCKET}/resolve/(.+)", self.resolve),
        ]

    def xet_routes(self):
        xet = self.xet
        return [
            (
                "POST",
                r"/xet/v1/xorbs/\w+/(\w+)",
                lambda call, digest: xet.add_xorb(digest, call.body) or Reply({"was_inserted": True}),
            ),
            ("POST", r"/xet(?:/v1)?/shards", lambda call: xet.add_shard(call.body) or Reply({"result": 1})),
            (
                "GET",
                r"/xet/v1/reconstructions/(\w+)",
                lambda _, digest: Reply(xet.reconstruction(digest, f"{self.url}/xet/data")),
            ),
            ("GET", r"/xet/data/(\w+)/(\d+)/(\d+)", lambda _, *which: Reply(xet.chunks(*which), 206)),
        ]

    def answer(self, method, address, authorization, body):
        url = urlsplit(address)
        with self._lock:
            if not url.path.startswith("/xet/") and (refusal := self._refusal(method, url.path, authorization)):
                return refusal
            for verb, pattern, action in self.routes() + self.xet_routes():
                if verb == method and (match := re.fullmatch(pattern, url.path)):
                    with suppress(KeyError):
                        return action(Call(parse_qs(url.query), body), *map(unquote, match.groups()))
            return Reply({"error": "Not found"}, 404)

    def _refusal(self, method, path, authorization):
        now = time.monotonic()
        recent = [at for at, *_ in self.calls if at > now - self.window]
        if len(recent) >= self.limit:
            self.limited += 1
            wait = math.floor(recent[0] + self.window - now)  # the client adds a second
            return Reply({"error": "Rate limited"}, 429, {"RateLimit": f'"api";r=0;t={wait}'})
        self.calls.append((now, method, path))
        return None if authorization == f"Bearer {TOKEN}" else Reply({"error": "Invalid credentials"}, 401)

    def info(self, call, name):
        bucket = self.buckets[name]
        created = "2027-01-01T00:00:00.000Z"
        return Reply(
            {"id": name, "private": bucket.private, "createdAt": created, "size": 0, "totalFiles": len(bucket.files)}
        )

    def tree(self, call, name):
        files = self.buckets[name].files
        paths = sorted(path for path in files if path > call.query.get("cursor", [""])[0])
        page = paths[: self.page]
        entries = [{"type": "file", "path": p, "size": self.xet.size(files[p]), "xetHash": files[p]} for p in page]
        if page == paths:
            return Reply(entries)
        return Reply(entries, headers={"Link": f'<{self.url}/api/buckets/{name}/tree?cursor={page[-1]}>; rel="next"'})

    def xet_token(self, call, name):
        token = {"casUrl": f"{self.url}/xet", "accessToken": "xet", "exp": int(time.time()) + 900}
        names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
        return Reply(token, headers=dict(zip(names, token.values(), strict=True)))

    def batch(self, call, name):
        files, fault = self.buckets[name].files, self.faults.popleft() if self.faults else None
        if isinstance(fault, int):
            return Reply({"error": "Injected"}, fault)
        operations = [json.loads(line) for line in call.body.splitlines()]
        failed = [operations.pop()] if fault == "partial" else []
        for operation in operations:
            if operation["type"] == "addFile":
                files[operation["path"]] = operation["xetHash"]
            elif files.pop(operation["path"], None) is None:
                failed.append(operation)
        if fault == "lost reply":
            return Reply({"error": "Injected after the write"}, 400)
        return Reply({"failed": [{"path": operation["path"], "error": "Failed"} for operation in failed]})

    def resolve(self, call, name, path):
        digest = self.buckets[name].files[path]
        refresh = f"{self.url}/api/buckets/{name}/xet-read-token"
        return Reply(
            headers={"X-Xet-Hash": digest, "X-Xet-Refresh-Route": refresh, "X-Linked-Size": self.xet.size(digest)}
        )


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


def _handler(hub):
    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = hub.answer(self.command, self.path, self.headers.get("Authorization"), body)
            data = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
            self.send_response(reply.status)
            for name, value in (
                {"Content-Type": "application/json", "Content-Length": len(data)} | reply.headers
            ).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else data)

        do_GET = do_POST = do_HEAD = do_PUT = do_DELETE = respond

        def log_message(self, *_):
            pass

    return Handler
