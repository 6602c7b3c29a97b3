"""Serves Netron's page and one model on loopback.

Netron's own server would hand out every file of the working folder, to any local user, and its page reports each
visit to two outside hosts. This one serves only Netron's files and the model, under a secret path, and tells the
browser to contact no other host.
"""

from __future__ import annotations

import html
import re
import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import PurePosixPath
from urllib.parse import urlsplit

_MODEL = "model.onnx"
_POLICY = "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
_CONTENT_TYPES = {
    ".css": "text/css",
    ".html": "text/html; charset=utf-8",
    ".ico": "image/x-icon",
    ".js": "text/javascript",
    ".json": "application/json",
    ".onnx": "application/octet-stream",
    ".png": "image/png",
}


class NetronServer(ThreadingHTTPServer):
    """Listens from the start; `serve_forever` answers. Port 0 takes any free one."""

    def __init__(self, model: bytes, title: str, port: int = 0) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.root = f"/{secrets.token_urlsafe(12)}/"
        self.url = f"http://127.0.0.1:{self.server_port}{self.root}"
        self._assets = {each.name: each for each in files("netron").iterdir() if each.is_file()}
        meta = f'<meta name="file" content="{_MODEL}"><meta name="name" content="{html.escape(title)}">'
        page = self._assets["index.html"].read_text(encoding="utf-8").replace("</head>", f"{meta}</head>", 1)
        page = re.sub(
            '(<meta name="version" content=")[^"]*', r"\g<1>0.0.0", page, count=1
        )  # It then sends no reports.
        self._own = {"index.html": page.encode(errors="replace"), _MODEL: model}

    def content(self, name: str) -> bytes | None:
        if name in self._own:
            return self._own[name]
        return self._assets[name].read_bytes() if name in self._assets else None


class _Handler(BaseHTTPRequestHandler):
    server: NetronServer

    def do_GET(self) -> None:
        path, root = urlsplit(self.path).path, self.server.root
        name = path[len(root) :] or "index.html"
        content_type = _CONTENT_TYPES.get(PurePosixPath(name).suffix)
        knows_root = secrets.compare_digest(path[: len(root)].encode(), root.encode())
        content = self.server.content(name) if knows_root and content_type else None
        if content is None or content_type is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("Referrer-Policy", "no-referrer")
        if name == "index.html":  # With no reports, there is nothing to ask consent for. For this path only.
            self.send_header("Set-Cookie", f"consent=0; Path={root}; SameSite=Strict")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
