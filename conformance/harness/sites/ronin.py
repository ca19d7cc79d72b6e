"""The code of Mozilla's build and test machines: macOS and Ubuntu nodes, one for each role.

The facts, the secrets and the node definitions are invented.
"""

import re
import sys
from pathlib import Path

from ..cases import Json, named_facts
from ..lab import CONFORMANCE
from .site import CODEDIR, Content, Site, merged

ROLES = CONFORMANCE / "sites" / "ronin" / "roles.txt"
ENVIRONMENT = f"{CODEDIR}/environments/production"
MODULEPATH = "standins:modules:r10k_modules:$basemodulepath"
# A part of a role's name, the kernel's release, and that of macOS.
MACS = [("1015", "19.6.0", "10.15"), ("1400", "23.6.0", "14"), ("", "24.3.0", "15")]
LOOKUP = re.compile(r"""(?:lookup|alias)\(\s*['"]([\w:.-]+)['"],?\s*\)""")
# The data of some roles has these, and the others get them as secrets.
ALSO_SECRET = ("cltbld_user", "generic_worker", "telegraf")
UBUNTUS = [("2404", "24.04", "noble"), ("2204", "22.04", "jammy"), ("", "18.04", "bionic")]


def mac(role: str) -> Json:
    kernel, version = next((kernel, version) for mark, kernel, version in MACS if mark in role)
    is_intel = "_r8" in role or "1015" in role
    return {
        "kernel": "Darwin",
        "kernelmajversion": kernel.rpartition(".")[0],
        "os": {
            "name": "Darwin",
            "family": "Darwin",
            "architecture": "x86_64" if is_intel else "arm64",
            "release": {"full": kernel, "major": kernel.partition(".")[0]},
            "macosx": {"version": {"full": f"{version}.1", "major": version}},
        },
        "system_profiler": {"model_identifier": "Macmini8,1" if is_intel else "Mac16,10"},
    }


def ubuntu(role: str) -> Json:
    version, codename = next((version, name) for mark, version, name in UBUNTUS if mark in role)
    release = {"full": version, "major": version}
    return {"os": {"release": release, "distro": {"codename": codename, "release": release}}}


def facts(role: str) -> Json:
    name = node_name(role)
    hostname, _, domain = name.partition(".")
    own = {
        "clientcert": name,
        "puppet_role": role,
        "running_in_test_kitchen": False,
        "networking": {"fqdn": name, "hostname": hostname, "domain": domain},
    }
    system = ubuntu(role) if "linux" in role else mac(role)
    return merged(named_facts("ubuntu-22"), own | system)


def node_name(role: str) -> str:
    return f"{role.replace('_', '-')}.test.example.test"


def secrets(code: Path) -> Json:
    """A text for each dotted key that the code or its data looks up."""
    files = [*code.glob("modules/**/*.pp"), *code.glob("data/**/*.yaml")]
    texts = "".join(file.read_text() for file in sorted(files))
    public = "".join(file.read_text() for file in code.glob("data/**/*.yaml"))
    found: Json = {}
    for key in sorted(set(LOOKUP.findall(texts))):
        first, *steps = key.split(".")
        if first not in ALSO_SECRET and re.search(rf"(?m)^{re.escape(first)}:", public):
            continue
        value: Json | str = "3" if key.endswith(("iterations", "port")) else f"invented{len(key)}"
        for step in reversed(steps):
            value = {step: value}
        found = merged(found, {first: value})
    return found


def describe(code: Path) -> Site:
    if not (code / "r10k_modules").is_dir():
        sys.exit(f"{code / 'r10k_modules'} is missing: README.md names the checkout")
    roles = ROLES.read_text().split()
    definitions = [
        f"node '{node_name(role)}' {{ include roles_profiles::roles::{role} }}\n" for role in roles
    ]
    files: dict[str, Content] = {
        f"{ENVIRONMENT}/environment.conf": f"modulepath = {MODULEPATH}\n",
        # The real module of this name asks a Vault server.
        f"{ENVIRONMENT}/standins/vault_secrets/README": "",
        f"{ENVIRONMENT}/manifests/with_nodes.pp": "".join(definitions),
        f"{ENVIRONMENT}/data/secrets/vault.yaml": secrets(code),
    }
    linked = ["modules", "r10k_modules", "hiera.yaml", "manifests/site.pp"]
    for name in [*linked, "data/common.yaml", "data/os", "data/roles"]:
        files[f"{ENVIRONMENT}/{name}"] = code / name
    nodes = {node_name(role): facts(role) for role in roles}
    settings = {"strict": "warning", "strict_variables": "false"}
    return Site(f"{CODEDIR}/environments", files, nodes, goal=15, settings=settings)
