"""fake_api.py PORT: hands each request to the fake program `api`. fakes.sh describes it."""

import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

CREDENTIALS = ("Authorization", "X-Consul-Token", "X-Vault-Token")
STATUSES = {0: 200, 1: 404}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        credentials = "".join(self.headers.get(name, "") for name in CREDENTIALS)
        command = ["api", self.command, self.path, body, credentials]
        done = subprocess.run(command, capture_output=True, check=False)
        self.send_response(STATUSES.get(done.returncode, 500))
        self.send_header("Content-Length", str(len(done.stdout)))
        self.send_header("Last-Modified", "Mon, 01 Jan 2024 00:00:00 GMT")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(done.stdout)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print("listening", flush=True)
    server.serve_forever()
