"""Usage: python3 -m mock_server PORT..."""

import ssl
import sys
import threading
from http.server import ThreadingHTTPServer

from . import STATE, authority
from .handler import Handler


class Server(ThreadingHTTPServer):
    def handle_error(self, *_: object) -> None:
        print(f"mock server: {sys.exception()!r}", file=sys.stderr)


def main() -> None:
    if not (STATE / "ca.pem").exists():
        authority.create()
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(STATE / "puppet.pem", STATE / "puppet.key")
    tls.load_verify_locations(STATE / "ca.pem")
    tls.verify_mode = ssl.CERT_OPTIONAL
    for port in sys.argv[1:]:
        server = Server(("127.0.0.1", int(port)), Handler)
        server.socket = tls.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        threading.Thread(target=server.serve_forever).start()
    (STATE / "ready").touch()
    threading.Event().wait()


main()
