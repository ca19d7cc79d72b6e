#!/usr/bin/env python3
"""Writes a made-up fleet to stdout, as the archive that PuppetDB exports, without its compression.

The same options give the same fleet. Its nodes share most of their facts and resources, as real
ones do. They run every half hour. A change rolls out to all, some drift, some fail, and some have
fallen silent.
"""

import argparse
import hashlib
import io
import json
import sys
import tarfile
import time
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from typing import Any

Data = dict[str, Any]

INTERVAL = 1800
ROLES = ["web", "web", "web", "app", "app", "db", "cache", "queue", "proxy", "build"]
SITES = ["ams", "fra", "iad", "sin"]
SYSTEMS = [
    ("Debian", "Debian", "12"),
    ("Debian", "Debian", "13"),
    ("Ubuntu", "Debian", "24.04"),
    ("Rocky", "RedHat", "9"),
]
BASE = ["ssh", "ntp", "sudo", "syslog", "firewall", "monitoring", "users", "packages"]
MOUNTS = ["/", "/boot", "/dev", "/dev/shm", "/run", "/run/lock", "/var", "/srv"]
VERSIONS = {
    "replace_facts": 5,
    "replace_catalog": 9,
    "store_report": 8,
    "configure_expiration": 1,
    "replace_catalog_inputs": 1,
}


def stamp(seconds: float) -> str:
    return (
        datetime.fromtimestamp(seconds, UTC)
        .isoformat(timespec="milliseconds")
        .replace("+00:00", "Z")
    )


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def number(limit: int, *parts: object) -> int:
    """Looks random, and follows from the parts."""
    return int(digest(*parts)[:12], 16) % limit


def size(name: str, count: int) -> Data:
    return {name: f"{count / 2**30:.2f} GiB", f"{name}_bytes": count}


def resource(kind: str, title: str, module: str, line: int, parameters: Data) -> Data:
    return {
        "type": kind,
        "title": title,
        "exported": False,
        "tags": sorted({kind.lower(), "class", "profile", module, f"profile::{module}"}),
        "file": manifest(module),
        "line": line,
        "parameters": parameters,
    }


def manifest(module: str) -> str:
    return f"/etc/puppetlabs/code/modules/profile/manifests/{module}.pp"


@cache
def profile(module: str, count: int) -> list[Data]:
    """A class, and then what it contains."""
    owned = {"owner": "root", "group": "root", "mode": "0644", "ensure": "file"}
    resources = [
        resource(
            "Class",
            f"Profile::{module.capitalize()}",
            module,
            1,
            {"manage": True, "port": 1000 + len(module)},
        ),
        resource("Package", module, module, 4, {"ensure": "installed"}),
        resource("Service", module, module, 9, {"ensure": "running", "enable": True}),
    ]
    for index in range(count - len(resources)):
        if index % 5 == 4:
            parameters = {
                "command": f"/usr/sbin/{module}-setup {index}",
                "creates": f"/var/lib/{module}/{index}",
            }
            resources.append(
                resource("Exec", f"{module} setup {index}", module, 20 + index, parameters)
            )
        else:
            content = "".join(
                f"{module}_{key} = {digest(module, index, key)[:16]}\n" for key in range(6)
            )
            parameters = {**owned, "content": content, "notify": f"Service[{module}]"}
            resources.append(
                resource("File", f"/etc/{module}/{index}.conf", module, 20 + index, parameters)
            )
    return resources


def edge(source: Data, target: Data, relationship: str) -> Data:
    ends = [{"type": end["type"], "title": end["title"]} for end in (source, target)]
    return {"source": ends[0], "target": ends[1], "relationship": relationship}


class Node:
    def __init__(self, index: int, now: int) -> None:
        self.role = ROLES[index % len(ROLES)]
        self.site = SITES[number(len(SITES), index, "site")]
        self.host = f"{self.role}-{index:05}"
        self.domain = f"{self.site}.example.com"
        self.name = f"{self.host}.{self.domain}"
        self.address = f"10.{index >> 16}.{index >> 8 & 255}.{index & 255}"
        self.environment = "staging" if number(10, index, "environment") == 0 else "production"
        fates = {
            1: "failing",
            7: "failing",
            2: "cached",
            13: "silent",
            14: "silent",
            15: "noop",
            16: "noop",
        }
        self.fate = fates.get(index % 101, "drifting" if index % 29 == 0 else "well")
        self.last_run = (
            now - 60 - number(INTERVAL, index, "splay") - (6 * 3600 if self.fate == "silent" else 0)
        )

    def command(self, seconds: float) -> Data:
        return {
            "certname": self.name,
            "environment": self.environment,
            "producer": "puppet.example.com",
            "producer_timestamp": stamp(seconds),
        }

    def uuid(self, *parts: object) -> str:
        return str(uuid.UUID(digest(self.name, *parts)[:32], version=4))

    def mount(self, point: str) -> Data:
        total = 2**30 * (1 + 8 * len(point))
        used = number(total, self.name, point)
        return {
            **size("available", total - used),
            **size("size", total),
            **size("used", used),
            "capacity": f"{100 * used / total:.2f}%",
            "device": f"/dev/vda{len(point)}",
            "filesystem": "ext4",
            "options": ["rw", "relatime", "errors=remount-ro"],
        }

    def networking(self) -> Data:
        mac = "52:54:" + ":".join(digest(self.name)[place : place + 2] for place in range(0, 8, 2))
        link = {
            "ip": self.address,
            "mac": mac,
            "mtu": 1500,
            "netmask": "255.0.0.0",
            "network": "10.0.0.0",
        }
        binding = {"address": self.address, "netmask": "255.0.0.0", "network": "10.0.0.0"}
        loopback = {
            "ip": "127.0.0.1",
            "ip6": "::1",
            "mtu": 65536,
            "netmask": "255.0.0.0",
            "scope6": "host",
        }
        names = {"domain": self.domain, "fqdn": self.name, "hostname": self.host, "primary": "eth0"}
        return {
            **link,
            **names,
            "interfaces": {"eth0": {**link, "bindings": [binding]}, "lo": loopback},
        }

    def facts(self) -> Data:
        system, family, release = SYSTEMS[number(len(SYSTEMS), self.name, "os")]
        cores = 2 ** (1 + number(4, self.name, "cores"))
        memory = cores * 2**31
        used = number(memory, self.name, "memory")
        uptime = number(200 * 86400, self.name, "uptime")
        keys = {
            kind: {
                "fingerprints": {"sha256": f"SSHFP 1 2 {digest(self.name, kind)}"},
                "type": f"ssh-{kind}",
            }
            | {"key": "".join(digest(self.name, kind, part) for part in range(parts))}
            for kind, parts in [("ecdsa", 2), ("ed25519", 1), ("rsa", 8)]
        }
        values = {
            "aio_agent_version": "8.10.0",
            "clientcert": self.name,
            "clientnoop": self.fate == "noop",
            "clientversion": "8.10.0",
            "disks": {"vda": {**size("size", 80 * 2**30), "type": "ssd", "vendor": "0x1af4"}},
            "dmi": {
                "bios": {"vendor": "SeaBIOS", "version": "1.16.3"},
                "product": {"uuid": self.uuid("dmi")},
            },
            "facterversion": "4.10.0",
            "filesystems": "ext2,ext3,ext4,squashfs,vfat,xfs",
            "fips_enabled": False,
            "identity": {"gid": 0, "group": "root", "privileged": True, "uid": 0, "user": "root"},
            "is_virtual": True,
            "kernel": "Linux",
            "kernelmajversion": "6.12",
            "kernelrelease": f"6.12.{number(5, self.name, 'kernel')}-amd64",
            "load_averages": {
                span: number(400, self.name, span) / 100 for span in ["1m", "5m", "15m"]
            },
            "memory": {
                "system": {
                    **size("total", memory),
                    **size("used", used),
                    **size("available", memory - used),
                }
            },
            "mountpoints": {point: self.mount(point) for point in MOUNTS},
            "networking": self.networking(),
            "os": {
                "architecture": "amd64",
                "family": family,
                "hardware": "x86_64",
                "name": system,
                "release": {"full": f"{release}.1", "major": release, "minor": "1"},
                "selinux": {"enabled": family == "RedHat"},
            },
            "path": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
            "processors": {
                "count": cores,
                "isa": "x86_64",
                "models": ["AMD EPYC 9354 32-Core Processor"] * cores,
            },
            "puppetversion": "8.10.0",
            "role": self.role,
            "ruby": {"platform": "x86_64-linux", "version": "3.2.5"},
            "site": self.site,
            "ssh": keys,
            "system_uptime": {
                "days": uptime // 86400,
                "seconds": uptime,
                "uptime": f"{uptime // 86400} days",
            },
            "timezone": "UTC",
            "trusted": {
                "authenticated": "remote",
                "certname": self.name,
                "domain": self.domain,
                "extensions": {"pp_role": self.role},
                "hostname": self.host,
            },
            "virtual": "kvm",
        }
        return {**self.command(self.last_run - 10), "values": values}

    def catalog(self, count: int) -> Data:
        stage = resource("Stage", "main", "base", 1, {"name": "main"})
        probe = resource(
            "Probe",
            self.name,
            "monitoring",
            70,
            {"address": self.address, "labels": {"site": self.site}},
        )
        own = [
            resource("Class", "Profile::Base", "base", 1, {"site": self.site}),
            resource(
                "Host", self.name, "base", 5, {"ip": self.address, "host_aliases": [self.host]}
            ),
            {**probe, "exported": True},
            *(
                resource(
                    "File", f"/etc/node/{index}", "base", 9, {"content": f"{self.name} {index}\n"}
                )
                for index in range(count // 40)
            ),
        ]
        each = max(3, (count - len(own)) // (len(BASE) + 2))
        classes = [own, profile(self.role, 2 * each), *(profile(module, each) for module in BASE)]
        resources = [stage]
        edges = []
        for container, *contents in classes:
            resources += [container, *contents]
            edges.append(edge(stage, container, "contains"))
            edges += [edge(container, inner, "contains") for inner in contents]
            edges += [
                edge(inner, contents[1], "notifies")
                for inner in contents
                if "notify" in inner["parameters"]
            ]
        return {
            **self.command(self.last_run - 8),
            **self.identifiers(0),
            "version": "1",
            "resources": resources,
            "edges": edges,
        }

    def identifiers(self, age: int) -> Data:
        uuids = {
            "transaction_uuid": self.uuid("run", age),
            "catalog_uuid": self.uuid("catalog", age),
        }
        return {**uuids, "code_id": None, "job_id": None}

    def events(self, age: int) -> Iterator[tuple[str, str, str, str, str, str]]:
        """Of a run so many back: the module, type, title, property, status and message."""
        changed = f"content changed '{{sha256}}{digest(1)}' to '{{sha256}}{digest(2)}'"
        if self.fate == "noop":
            yield (
                "ssh",
                "File",
                "/etc/ssh/0.conf",
                "content",
                "noop",
                "current_value is old, should be new (noop)",
            )
        elif age == 1 or (age == 9 and self.role == "web"):
            module = "ssh" if age == 1 else "web"
            yield module, "File", f"/etc/{module}/0.conf", "content", "success", changed
            yield module, "Package", module, "ensure", "success", "ensure changed '9.2' to '9.9'"
        if self.fate == "drifting" and age % 4 == 0:
            yield (
                "ntp",
                "Service",
                "ntp",
                "ensure",
                "success",
                "ensure changed 'stopped' to 'running' (corrective)",
            )
        if self.fate == "failing" and age < 6:
            message = (
                f"change from 'notrun' to ['0'] failed: '/usr/sbin/{self.role}-setup 4' returned 1"
            )
            yield self.role, "Exec", f"{self.role} setup 4", "returns", "failure", message

    def report(self, age: int, count: int) -> Data:
        end = self.last_run - age * INTERVAL
        length = 3 + number(9000, self.name, age) / 1000
        when = stamp(end - 1)
        is_cached = self.fate == "cached" and age < 3
        logs = [log("notice", "Requesting catalog from puppet.example.com:8140 (10.255.0.1)", when)]
        if is_cached:
            where = f"(file: {manifest('base')}, line: 12, column: 3)"
            message = "Could not retrieve catalog from remote server: Error 500 on SERVER: "
            message += f"Server Error: Could not find class ::profile::cron {where}"
            logs.append(log("err", f"{message} on node {self.name}", when))
        resources = []
        statuses = []
        for module, kind, title, name, status, message in self.events(age):
            path = ["Stage[main]", f"Profile::{module.capitalize()}", f"{kind}[{title}]"]
            shared = {"timestamp": when, "corrective_change": message.endswith("(corrective)")}
            event = {
                "status": status,
                "property": name,
                "name": f"{name}_changed",
                "message": message,
            }
            place = {"file": manifest(module), "line": 24}
            resources.append(
                {
                    "resource_type": kind,
                    "resource_title": title,
                    "containment_path": path,
                    "skipped": False,
                }
                | {
                    **shared,
                    **place,
                    "events": [{**shared, **event, "old_value": "old", "new_value": "new"}],
                }
            )
            statuses.append(status)
            entry = log("err" if status == "failure" else "notice", message, when)
            logs.append({**entry, **place, "source": "/" + "/".join([*path, name])})
        logs.append(log("notice", f"Applied catalog in {length:.2f} seconds", when))
        return {
            **self.command(end),
            **self.identifiers(age),
            "puppet_version": "8.10.0",
            "report_format": 12,
            "configuration_version": str(end // INTERVAL * INTERVAL),
            "start_time": stamp(end - length),
            "end_time": stamp(end),
            "status": "failed"
            if "failure" in statuses
            else "changed"
            if "success" in statuses
            else "unchanged",
            "noop": self.fate == "noop",
            "noop_pending": "noop" in statuses,
            "corrective_change": any(each["corrective_change"] for each in resources),
            "cached_catalog_status": "on_failure" if is_cached else "not_used",
            "logs": logs,
            "metrics": metrics(length, count, statuses),
            "resources": resources,
        }


def log(level: str, message: str, when: str) -> Data:
    return {
        "file": None,
        "line": None,
        "level": level,
        "message": message,
        "source": "Puppet",
        "tags": [level],
        "time": when,
    }


def metrics(length: float, count: int, statuses: list[str]) -> list[Data]:
    changed, failed = statuses.count("success"), statuses.count("failure")
    phases = "plugin_sync fact_generation convert_catalog config_retrieval exec file package"
    phases += " service filebucket schedule transaction_evaluation catalog_application"
    idle = dict.fromkeys(
        ["skipped", "failed_to_restart", "restarted", "scheduled", "corrective_change"], 0
    )
    figures: dict[str, Data] = {
        "resources": {
            "total": count,
            "failed": failed,
            "changed": changed,
            "out_of_sync": len(statuses),
            **idle,
        },
        "time": {
            name: round(length / (3.1 + place), 9) for place, name in enumerate(phases.split())
        }
        | {"total": length},
        "changes": {"total": changed},
        "events": {"total": len(statuses), "failure": failed, "success": changed},
    }
    return [
        {"category": category, "name": name, "value": value}
        for category, values in figures.items()
        for name, value in values.items()
    ]


def members(options: argparse.Namespace) -> Iterator[tuple[str, Data]]:
    yield "export-metadata.json", {"timestamp": stamp(options.now), "command_versions": VERSIONS}
    nodes = [Node(index, options.now) for index in range(options.nodes)]
    nodes.sort(key=lambda node: node.last_run)
    for node in nodes:
        yield f"facts/{node.name}.json", node.facts()
        yield f"catalogs/{node.name}-{digest(0)[:40]}.json", node.catalog(options.resources)
    for age in reversed(range(options.reports)):
        for node in nodes:
            yield (
                f"reports/{node.name}-{digest(age)[:40]}.json",
                node.report(age, options.resources),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1000)
    parser.add_argument("--reports", type=int, default=20, help="of each node")
    parser.add_argument("--resources", type=int, default=200, help="about so many in each catalog")
    parser.add_argument("--now", type=int, default=int(time.time()), help="in seconds since 1970")
    options = parser.parse_args()
    with tarfile.open(fileobj=sys.stdout.buffer, mode="w|", format=tarfile.USTAR_FORMAT) as archive:
        for name, data in members(options):
            content = json.dumps(data, separators=(",", ":")).encode()
            member = tarfile.TarInfo(f"puppetdb-bak/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


if __name__ == "__main__":
    main()
