"""Inside a lab machine that holds a site: prints the CPU seconds of one catalog from the server.

    time_server.py PROGRAM [SETTING=VALUE]...

It asks four times for each node's catalog. The best round counts, with all the server's children.
"""

import ctypes
import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from catalog_client import Client

CONFDIR = Path("/etc/puppetlabs/puppet")
SSLDIR = Path("/site/ssl")
LOG = Path("out/server.log")
PR_SET_CHILD_SUBREAPER = 36


def cpu_of_tree(pid: str) -> float:
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return 0
    # User and system time, of the process and of the children that it has waited for.
    ticks = sum(map(int, fields[11:15]))
    children = " ".join(lists).split()
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(cpu_of_tree, children))


def cpu_of_descendants() -> float:
    return cpu_of_tree(str(os.getpid())) - time.process_time()


def is_listening() -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", 8140)) == 0


def start_server(program: str, settings: list[str]) -> subprocess.Popen[bytes]:
    lines = [
        "[main]",
        "certname=puppet",
        "codedir=/etc/puppetlabs/code",
        "vardir=/site/var",
        f"ssldir={SSLDIR}",
        *settings,
    ]
    CONFDIR.mkdir(parents=True, exist_ok=True)
    (CONFDIR / "puppet.conf").write_text("\n".join(lines) + "\n")
    with LOG.open("w") as log:
        server = subprocess.Popen([program, "server", "--confdir", CONFDIR], stderr=log)
    while not is_listening():
        if server.poll() is not None:
            sys.exit(LOG.read_text())
        time.sleep(0.1)
    return server


def enrol(program: str, node: str) -> Client:
    command = [program, "ca", "generate", "--certname", node, "--key_type", "ec"]
    subprocess.run([*command, "--confdir", CONFDIR], check=True, stdout=subprocess.DEVNULL)
    return Client(node, SSLDIR / "certs" / "ca.pem", SSLDIR)


def time_round(clients: list[Client]) -> float:
    before = cpu_of_descendants()
    for client in clients:
        facts = json.loads(Path(f"/site/facts/{client.node}.json").read_text())
        # As on a real node, a fact differs from one request to the next.
        facts["system_uptime"] = {"seconds": int(time.time())}
        if not json.loads(client.catalog(client.form(facts)))["resources"]:
            sys.exit(f"the catalog of {client.node} is empty")
    return cpu_of_descendants() - before


def main() -> None:
    program, *settings = sys.argv[1:]
    # Orphans become children of this process, so that their time counts too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    server = start_server(program, settings)
    clients = [enrol(program, path.stem) for path in sorted(Path("/site/facts").glob("*.json"))]
    best = min(time_round(clients) for _ in range(4))
    print(best / len(clients))
    server.terminate()
    server.wait()


if __name__ == "__main__":
    main()
