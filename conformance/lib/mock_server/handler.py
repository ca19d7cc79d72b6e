"""HTTP: reads a request, and delivers its answer as well or as badly as the rule says."""

import gzip
import json
import threading
import time
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from . import routes
from .routes import Answer, Request
from .rules import Rule, note, take_rule

RICH_JSON = "application/vnd.puppet.rich+json"
# Guards the files in STATE.
LOCK = threading.Lock()


def chunked(body: bytes) -> bytes:
    pieces = [body[start : start + 100] for start in range(0, len(body), 100)]
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def answer_under(rule: Rule, request: Request) -> Answer:
    if "status" in rule:
        return routes.error(int(rule["status"]), "RUNTIME_ERROR")
    if "body" in rule:
        return Answer(200, Path(rule["body"]).read_bytes())
    return routes.answer(request, rule.get("environment", request.environment))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the log of requests out of the scenario's stderr."""

    def read_body(self) -> bytes:
        if "chunked" in self.headers.get("Transfer-Encoding", ""):
            body = b""
            while size := int(self.rfile.readline(), 16):
                body += self.rfile.read(size + 2)[:-2]
            self.rfile.readline()
        else:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def read_request(self) -> Request:
        url = urlsplit(self.path)
        body = self.read_body()
        endpoint, _, key = unquote(url.path).split("/", 3)[3].partition("/")
        query = dict(parse_qsl(url.query))
        if self.command == "POST":
            query.update(parse_qsl(body.decode()))
        return Request(
            port=str(self.connection.getsockname()[1]),
            path=url.path,
            endpoint=endpoint,
            key=key,
            query=query,
            body=body,
            has_certificate=bool(self.connection.getpeercert()),
        )

    def respond(self) -> None:
        request = self.read_request()
        with LOCK:
            rule = take_rule(request)
            note(request)
            answer = answer_under(rule, request)
        time.sleep(int(rule.get("stall", 0)))
        if "drop" in rule or "truncate" in rule:
            self.close_connection = True
        if "drop" not in rule:
            self.deliver(request, answer, rule)

    do_GET = do_POST = do_PUT = respond

    def content_type(self, request: Request, answer: Answer, rule: Rule) -> str:
        if "type" in rule:
            return rule["type"]
        if "body" in rule:
            return "application/json"
        if isinstance(answer.body, bytes):
            is_file = request.endpoint == "file_content"
            return "application/octet-stream" if is_file else "text/plain"
        is_catalog = isinstance(answer.body, dict) and "resources" in answer.body
        accepts_rich = RICH_JSON in self.headers.get("Accept", "")
        return RICH_JSON if is_catalog and accepts_rich else "application/json"

    def deliver(self, request: Request, answer: Answer, rule: Rule) -> None:
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        self.send_response(answer.status)
        self.send_header("Content-Type", self.content_type(request, answer, rule))
        self.send_header("X-Puppet-Version", "8.10.0")
        if retry_after := rule.get("retry_after"):
            self.send_header("Retry-After", retry_after.replace("_", " "))
        if location := rule.get("location"):
            self.send_header("Location", location)
        if "gzip" in rule and "gzip" in self.headers.get("Accept-Encoding", ""):
            self.send_header("Content-Encoding", "gzip")
            body = gzip.compress(body)
        if "chunked" in rule:
            self.send_header("Transfer-Encoding", "chunked")
            body = chunked(body)
        else:
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if "truncate" in rule else body)
