"""Times what the clients of PuppetDB's API ask, on the fleet that fleet.py makes.

    dashboards.py compare NOW PUPPETDB-PORT OUR-PORT   the same fleet in both
    dashboards.py grow NOW PORT LARGE-PORT             pages and summaries, at ten times the nodes

Each figure is a median, from a request on an open connection to the last byte of its answer.
"""

import json
import socket
import ssl
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import Any
from urllib.parse import urlencode

from fleet import Node, stamp

WARMING_ROUNDS = 10
ROUNDS = 11
SPEED_GOAL = 10
GROWTH_LIMIT = 3
SSL = "/srv/puppet/ssl"


class Server:
    """Speaks HTTP itself, since Python's client would take longer than many answers do."""

    def __init__(self, port: str) -> None:
        self.port = int(port)
        self.context = ssl.create_default_context(cafile="/srv/puppet/ca/ca_crt.pem")
        self.context.load_cert_chain(f"{SSL}/certs/puppet.pem", f"{SSL}/private_keys/puppet.pem")
        self.connect()

    def connect(self) -> None:
        plain = socket.create_connection(("puppet", self.port))
        self.socket = self.context.wrap_socket(plain, server_hostname="puppet")
        self.answers = self.socket.makefile("rb")

    def get(self, path: str) -> bytes:
        self.socket.sendall(
            f"GET {path} HTTP/1.1\r\nHost: puppet\r\nAccept: application/json\r\n\r\n".encode()
        )
        status = self.answers.readline()
        length = None
        while (line := self.answers.readline()).strip():
            if line.lower().startswith(b"content-length:"):
                length = int(line[15:])
        body = self.answers.read(length) if length is not None else self.chunks()
        if b" 200" not in status:
            sys.exit(f"{path}: {status!r} {body[:300]!r}")
        return body

    def chunks(self) -> bytes:
        chunks = []
        while size := int(self.answers.readline(), 16):
            chunks.append(self.answers.read(size))
            self.answers.readline()
        self.answers.readline()
        return b"".join(chunks)


def query(route: str, tree: object = None, **options: object) -> str:
    given = {"query": tree, **options} if tree else options
    texts = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in given.items()
    }
    return f"/pdb/query/v4{route}?{urlencode(texts)}"


def newest(field: str) -> list[dict[str, str]]:
    return [{"field": field, "order": "desc"}]


def hosts(route: str, test: list[Any]) -> str:
    return query(route, ["extract", ["certname"], test, ["group_by", "certname"]])


def of_clients(now: int, server: Server) -> dict[str, str]:
    """The requests behind Puppetboard's pages, and those of Cumin, Prometheus and Bolt."""
    name = Node(1, now).name
    its = ["=", "certname", name]
    report = json.loads(server.get(f"/pdb/query/v4/nodes/{name}"))["latest_report_hash"]
    production = ["=", "environment", "production"]
    count = [["function", "count"]]
    day = [
        [">=", "producer_timestamp", stamp(now - 86400)],
        ["<", "producer_timestamp", stamp(now)],
    ]
    names = [
        ["=", "name", fact]
        for fact in ["os", "networking", "kernelrelease", "puppetversion", "trusted"]
    ]
    web = ["and", ["=", "type", "Class"], ["=", "title", "Profile::Web"]]
    paths = ["or", ["=", "path", ["os", "family"]], ["=", "path", ["site"]]]
    targets = ["in", "certname", ["array", [Node(index, now).name for index in range(10)]]]
    return {
        "environments": query("/environments"),
        "count of nodes": query(
            "/nodes", ["extract", count, ["and", ["=", "catalog_environment", "production"]]]
        ),
        "count of resources": query("/resources", ["extract", count, production]),
        "all nodes": query("/nodes", ["and", ["=", "catalog_environment", "production"]]),
        "failed nodes": query("/nodes", ["and", ["=", "latest_report_status", "failed"]]),
        "event counts": query(
            "/event-counts", ["=", "latest_report?", True], summarize_by="certname"
        ),
        "a day of the chart": query(
            "/reports",
            ["extract", [*count, "status"], ["and", production, *day], ["group_by", "status"]],
        ),
        "a page of reports": query(
            "/reports", production, order_by=newest("end_time"), limit=100, include_total=True
        ),
        "one node": query(f"/nodes/{name}"),
        "its facts": query("/facts", its),
        "its reports": query(
            "/reports", its, order_by=newest("end_time"), limit=10, include_total=True
        ),
        "one report": query("/reports", ["=", "hash", report]),
        "its events": query("/events", ["=", "report", report]),
        "its catalog": query(f"/catalogs/{name}"),
        "fact names": query("/fact-names"),
        "one fact": query("/facts", ["and", production, ["=", "name", "kernelrelease"]]),
        "one value": query("/facts", ["and", ["=", "name", "role"], ["=", "value", "db"]]),
        "the inventory": query("/facts", ["and", production, ["or", *names]]),
        "hosts by name": hosts("/nodes", ["~", "certname", r"^db.*\.ams\.example\.com$"]),
        "hosts by fact": hosts("/nodes", ["=", ["fact", "site"], "ams"]),
        "hosts by a fact's part": hosts("/inventory", ["=", "facts.os.family", "RedHat"]),
        "hosts by class": hosts("/resources", web),
        "hosts by parameter": hosts("/resources", ["and", web, ["=", ["parameter", "port"], 1003]]),
        "targets to scrape": query("", 'resources { type = "Probe" and exported = true }'),
        "resources by tag": query("", 'resources[certname, title] { tag = "profile::db" }'),
        "latest failures": query(
            "", 'events[certname, message] { status = "failure" and latest_report? = true }'
        ),
        "facts of targets": query("/inventory", targets),
        "parts of their facts": query("/fact-contents", ["and", targets, paths]),
    }


DEBIAN = "facts.os.family = 'Debian'"
PAGES = {
    "nodes by name": "nodes { order by certname limit 50 }",
    "nodes by last run": "nodes { order by report_timestamp desc limit 50 }",
    "nodes with a fact": "nodes { facts { name = 'site' and value = 'ams' } limit 20 }",
    "nodes with a fact's part": f"nodes {{ inventory {{ {DEBIAN} }} order by certname limit 20 }}",
    "nodes with a class": "nodes { resources { title = 'Profile::Web' } limit 20 }",
    "resources by node": "resources { tag = 'profile::web' order by certname limit 50 }",
    "resources by title": "resources { type = 'Service' order by title limit 50 }",
    "facts by name": "facts { order by name limit 50 }",
    "reports": "reports { order by end_time desc limit 50 }",
    "staging's reports": "reports { environment = 'staging' order by receive_time desc limit 50 }",
    "events": "events { order by timestamp desc limit 50 }",
    "facts": "facts { name = 'networking' limit 50 }",
    "inventory": f"inventory[certname, facts.site] {{ {DEBIAN} order by certname limit 50 }}",
    "resources by tag": "resources { tag = 'profile::web' limit 50 }",
    "counts by status": "nodes[count(), latest_report_status] { group by latest_report_status }",
}


def milliseconds(works: list[Callable[[], object]], rounds: int) -> list[float]:
    """They take turns, so that a busy moment of the machine hits all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            start = time.perf_counter()
            work()
            taken.append(1000 * (time.perf_counter() - start))
    return [median(taken) for taken in times]


def compare(now: int, servers: list[Server]) -> bool:
    requests = [of_clients(now, server) for server in servers]
    for _ in range(WARMING_ROUNDS):
        for server, paths in zip(servers, requests, strict=True):
            server.connect()
            for path in paths.values():
                server.get(path)
    ratios = []
    for label in requests[0]:
        for server in servers:
            server.connect()
        works = [
            partial(server.get, paths[label])
            for server, paths in zip(servers, requests, strict=True)
        ]
        sizes = [len(json.loads(work())) for work in works]
        if sizes[0] != sizes[1] or not sizes[0]:
            sys.exit(f"{label}: the answers have {sizes} rows")
        theirs, ours = (milliseconds([work], ROUNDS)[0] for work in works)
        ratios.append(theirs / ours)
        print(
            f"{label:26} puppetdb {theirs:8.2f} ms   bunraku {ours:7.2f} ms {ratios[-1]:7.1f} times"
        )
    print(f"in the median {median(ratios):.1f} times, goal {SPEED_GOAL}")
    print(f"at the least {min(ratios):.1f} times, goal 1")
    return median(ratios) >= SPEED_GOAL and min(ratios) >= 1


def grow(now: int, servers: list[Server]) -> bool:
    def command(store: str, words: list[str]) -> None:
        place = ["--confdir", "/srv/puppet/etc", "--store_file", f"/srv/{store}.sqlite3"]
        subprocess.run(["bunraku", *words, *place], check=True, stdout=subprocess.DEVNULL)

    pages: dict[str, list[Callable[[], object]]] = {
        label: [partial(server.get, query("", text)) for server in servers]
        for label, text in PAGES.items()
    }
    for words in (
        ["status"],
        ["changes", "--since", stamp(now - 43200)],
        ["node", "show", Node(1, now).name],
    ):
        pages[f"bunraku {words[0]}"] = [
            partial(command, store, words) for store in ("same", "large")
        ]
    growths = []
    for label, works in pages.items():
        for server in servers:
            server.connect()
        small, large = milliseconds(works, ROUNDS)
        growths.append(large / small)
        print(f"{label:26} {small:7.2f} ms   tenfold {large:7.2f} ms   x {growths[-1]:.1f}")
    print(f"most growth {max(growths):.1f} times, goal {GROWTH_LIMIT}")
    return max(growths) <= GROWTH_LIMIT


def main() -> None:
    action, now, *ports = sys.argv[1:]
    is_met = {"compare": compare, "grow": grow}[action](int(now), [Server(port) for port in ports])
    sys.exit(not is_met)


if __name__ == "__main__":
    main()
