"""Wikimedia's production code, with one real node for each role in `sites/wikimedia/nodes.txt`."""

import json
import re
import sys
import zlib
from dataclasses import dataclass
from pathlib import Path
from string import Template
from typing import NamedTuple

from ..cases import Json, named_facts
from ..lab import CONFORMANCE
from .site import CODEDIR, CONFDIR, Content, Site

DATA = CONFORMANCE / "sites" / "wikimedia"
OVERLAY = DATA / "overlay"
ENVIRONMENT = f"{CODEDIR}/environments/production"
HIERA_CONFIG = "modules/puppetmaster/files/hiera/production.yaml"
RELEASES = {"buster": 10, "bullseye": 11, "bookworm": 12}


class DataCentre(NamedTuple):
    name: str
    subnet: str


# The first digit of a host's number names its data centre, which the code knows by its addresses.
DATA_CENTRES = {
    "1": DataCentre("eqiad", "10.64.0"),
    "2": DataCentre("codfw", "10.192.0"),
    "3": DataCentre("esams", "10.80.0"),
    "4": DataCentre("ulsfo", "10.128.0"),
    "5": DataCentre("eqsin", "10.132.0"),
    "6": DataCentre("drmrs", "10.136.0"),
    "7": DataCentre("magru", "10.140.0"),
}


@dataclass(frozen=True)
class Node:
    name: str
    codename: str
    hardware: str
    role: str

    @property
    def hostname(self) -> str:
        return self.name.partition(".")[0]

    @property
    def data_centre(self) -> DataCentre:
        return DATA_CENTRES[re.findall(r"(\d)\d{3}", self.hostname)[-1]]

    def facts(self) -> Json:
        number = zlib.crc32(self.name.encode())
        subnet = self.data_centre.subnet
        values = {
            "fqdn": self.name,
            "hostname": self.hostname,
            "domain": self.name.partition(".")[2],
            "ip": f"{subnet}.{number % 250 + 2}",
            "network": f"{subnet}.0",
            "gateway": f"{subnet}.1",
            "ip6": f"2001:db8::{number % 0xFFFF + 1:x}",
            "uniqueid": f"{number:08x}",
            "codename": self.codename,
            "major": RELEASES[self.codename],
        }
        facts = named_facts("debian-13")
        for layer in ("virtual", self.hardware):
            template = Template((DATA / "facts" / f"{layer}.json").read_text())
            facts |= json.loads(template.substitute(values))
        return facts

    def inventory(self) -> Json:
        """Hiera data that the real site generates from its inventory system."""
        location = {"site": self.data_centre.name}
        if self.hardware == "physical":
            location |= {"row": "row-a", "rack": "C8"}
        else:
            location |= {"ganeti_cluster": self.data_centre.name, "ganeti_group": "A"}
        return {
            "profile::netbox::host::status": "active",
            "profile::netbox::host::location": location,
        }


def read_nodes() -> list[Node]:
    lines = (DATA / "nodes.txt").read_text().splitlines()
    return [Node(*line.split()) for line in lines if not line.startswith("#")]


def secret_module(private: Path) -> dict[str, Content]:
    """The module of dummy secrets, with invented files in place of those that it lacks."""
    module = private / "modules" / "secret"
    files: dict[str, Content] = {
        str(path.relative_to(module)): path for path in module.rglob("*") if path.is_file()
    }
    for name in (OVERLAY / "secret-files.txt").read_text().split():
        files[f"secrets/{name}"] = f"stand-in for {name}\n"
    return files


def environment(code: Path, private: Path, nodes: list[Node]) -> dict[str, Content]:
    files: dict[str, Content] = {"private": private, "overlay": OVERLAY / "modules"}
    for name in ("modules", "vendor_modules", "core_modules", "hieradata"):
        files[name] = code / name
    for name in ("environment.conf", "hiera.yaml", "data"):
        files[name] = OVERLAY / name
    for path in [*(OVERLAY / "manifests").iterdir(), *(code / "manifests").iterdir()]:
        files[f"manifests/{path.name}"] = path
    for name, content in secret_module(private).items():
        files[f"secrets/secret/{name}"] = content
    for node in nodes:
        files[f"netbox/hosts/{node.hostname}.yaml"] = node.inventory()
    return files


def describe(code: Path, private: Path) -> Site:
    for needed in (code / HIERA_CONFIG, private / "hieradata"):
        if not needed.exists():
            sys.exit(f"{needed} is missing: README.md names the checkouts")
    nodes = read_nodes()
    files = {
        f"{ENVIRONMENT}/{name}": content
        for name, content in environment(code, private, nodes).items()
    }
    hiera_config = (code / HIERA_CONFIG).read_text()
    files[f"{CONFDIR}/hiera.yaml"] = hiera_config.replace("/etc/puppet", ENVIRONMENT)
    return Site(
        environmentpath=f"{CODEDIR}/environments",
        files=files,
        nodes={node.name: node.facts() for node in nodes},
        goal=20,
        # The defaults of Puppet 7, which the code was written for.
        settings={"strict": "warning", "strict_variables": "false"},
    )
