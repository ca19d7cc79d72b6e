"""Miraheze's production code: Debian nodes under Puppet 8's strict settings.

The facts, the secrets, the lists of wikis and the answers of `puppetdb_query` are invented.
"""

import re
import sys
import zlib
from pathlib import Path

from ..cases import Json, named_facts
from ..lab import CONFORMANCE
from .site import CONFDIR, Content, Site, merged

DATA = CONFORMANCE / "sites" / "miraheze"
ENVIRONMENT = f"{CONFDIR}/environments/production"
HIERA_CONFIG = "modules/puppetserver/files/hiera.yaml"
BOOKWORM = {"full": "12.7", "major": "12", "minor": "7"}


def facts(number: int, name: str) -> Json:
    hostname, _, domain = name.partition(".")
    suffix = zlib.crc32(name.encode()) % 250 + 2
    public = {"ip": f"192.0.2.{suffix}", "ip6": f"2001:db8::{suffix:x}"}
    private = {"ip": f"10.0.15.{number + 2}", "ip6": f"2001:db8:3::{number + 2}"}
    threads = [[0, 2], [1, 3]]
    own: Json = {
        "clientcert": name,
        "ssh": {
            "rsa": {"key": "AAAAexamplersa", "type": "ssh-rsa"},
            "ed25519": {"key": "AAAAexampleed25519", "type": "ssh-ed25519"},
            "ecdsa": {"key": "AAAAexampleecdsa", "type": "ecdsa-sha2-nistp256"},
        },
        "dmi": {
            "manufacturer": "QEMU",
            "product": {"name": "Standard PC"},
            "board": {"product": "Example"},
        },
        "networking": {
            "fqdn": name,
            "hostname": hostname,
            "domain": domain,
            "interfaces": {"eth0": public, "ens18": private, "ens19": private},
            **public,
        },
        "interface_primary": "ens18",
        "numa": {
            "nodes": [0],
            "device_to_node": {"ens18": [0]},
            "device_to_htset": {"ens18": threads, "lo": threads},
        },
        "apt_update_last_success": 0,
        "is_virtual": not name.startswith("cloud"),
    }
    if number % 3 == 1 and "swift" not in name:
        own["os"] = {"release": BOOKWORM, "distro": {"codename": "bookworm", "release": BOOKWORM}}
    return merged(named_facts("debian-13"), own)


def secrets(code: Path) -> Json:
    """A text for each key that the code looks up without a default. Its public data comes first."""
    found: Json = {}
    for manifest in sorted(code.glob("modules/*/manifests/**/*.pp")):
        for key in re.findall(r"lookup\('([\w:]+)'\)", manifest.read_text()):
            found[key] = f"invented-{len(key)}"
    return found | {
        "swift::accounts_keys": {},
        "passwords::graylog::root_password_sha2": "ab" * 32,
        "passwords::irc::relaybot::bot_token": "invented",
        "passwords::irc::relaybot::irc_password": "invented",
    }


def certificate(number: int) -> Json:
    name = f"wiki{number}.example.test"
    hsts = "strict" if number % 2 else "weak"
    return {"url": name, "ca": "LetsEncrypt", "sslname": name, "hsts": hsts, "disable_event": False}


def redirect(number: int) -> Json:
    name = f"old{number}.example.test"
    return {
        "url": name,
        "ca": "Cloudflare",
        "sslname": name,
        "redirect": f"wiki{number}.example.test",
        "path_redirects": {"/a": "example.test/b"},
    }


def extension(number: int) -> Json:
    return {
        "path": f"extensions/Example{number}",
        "repo_url": f"https://git.example.test/{number}",
        "branch": "_branch_",
        "composer": number % 10 == 0,
    }


def other_repositories() -> dict[str, Content]:
    """What the real server has beside the code, under its confdir."""
    extensions = {f"Example{number}": extension(number) for number in range(1, 100)}
    jobs = [{"name": "tidy", "script": "tidy", "scriptparams": ""}]
    return {
        "ssl-cert/certs.yaml": {f"wiki{number}": certificate(number) for number in range(40)},
        "ssl-cert/redirects.yaml": {f"old{number}": redirect(number) for number in range(10)},
        "mediawiki-repos/mediawiki-repos.yaml": extensions | {"OAuth": extension(0)},
        "pywikibot-config/langs.yaml": {"examplewiki": {"domain": "wiki1.example.test"}},
        "pywikibot-config/periodic_jobs.yaml": {"examplewiki": jobs},
        "private/files/firewall/block_abuse": "203.0.113.7\n203.0.113.64/26\n",
        "private/files/firewall/cloudflare_ipv4": "203.0.113.128/26\n203.0.113.192/26\n",
        "private/files/firewall/cloudflare_ipv6": "2001:db8:2::/48\n",
    }


def describe(code: Path) -> Site:
    if not (code / HIERA_CONFIG).exists():
        sys.exit(f"{code / HIERA_CONFIG} is missing: README.md names the checkout")
    files: dict[str, Content] = {
        f"{CONFDIR}/hiera.yaml": code / HIERA_CONFIG,
        # Hiera calls the site's own backend only if this folder exists.
        f"{CONFDIR}/hieradata/common/.keep": "",
        f"{ENVIRONMENT}/modules": code / "modules",
        f"{ENVIRONMENT}/manifests/site.pp": code / "manifests/site.pp",
        f"{ENVIRONMENT}/manifests/00-standin.pp": DATA / "standin.pp",
        f"{ENVIRONMENT}/data/common.yaml": secrets(code),
        f"{ENVIRONMENT}/hiera.yaml": {
            "version": 5,
            "hierarchy": [{"name": "invented secrets", "path": "common.yaml"}],
        },
    }
    for name in ("common.yaml", "hosts", "role"):
        files[f"{CONFDIR}/hieradata/{name}"] = code / "hieradata" / name
    for name, content in other_repositories().items():
        files[f"{CONFDIR}/{name}"] = content
    names = (DATA / "nodes.txt").read_text().split()
    nodes = {name: facts(number, name) for number, name in enumerate(names)}
    return Site(f"{CONFDIR}/environments", files, nodes, goal=12)
