"""A folder that holds a site's layout and the results of running on it.

Other people's code runs only inside a lab machine, which has no network. Each machine starts by
copying `machine/` over its own root, and leaves its results in `out/`.
"""

import json
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..cases import Json
from ..lab import CONFORMANCE, LAB, Machine, debian_modules
from .site import Content, Site

# Puppet's own packages bundle these. Bunraku has their types built in, and does not get them.
BUNDLED = ("augeas_core", "cron_core", "host_core", "mount_core", "selinux_core", "sshkeys_core")


@dataclass
class Compilation:
    """A catalog of Puppet's, or its error."""

    result: Json
    seconds: float
    cpu_seconds: float


@dataclass
class Workspace:
    site: Site
    checkouts: list[Path]
    root: Path

    @property
    def out(self) -> Path:
        return self.root / "out"

    def lay_out(self) -> None:
        # Nothing may be written through the links of an earlier layout.
        shutil.rmtree(self.root / "machine", ignore_errors=True)
        self.out.mkdir(parents=True, exist_ok=True)
        for name, content in self.site.files.items():
            self.put(name, content)
        for node, facts in self.site.nodes.items():
            self.put(f"/site/facts/{node}.json", facts)
        for module in BUNDLED:
            self.put(f"/site/bundled/{module}", debian_modules() / module)

    def put(self, name: str, content: Content) -> None:
        path = self.root / "machine" / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        elif isinstance(content, str):
            path.write_text(content)
        else:
            path.write_text(json.dumps(content, indent=1))

    def run(self, machine: Machine, script: str) -> None:
        machine.writable.append(self.root)
        machine.readable += [*self.checkouts, CONFORMANCE]
        steps = [
            f"cd {shlex.quote(str(self.root))}",
            "tar -C machine -c . | tar -C / -x --no-overwrite-dir",
            script,
        ]
        machine.run(["bash", "-c", " && ".join(steps)])

    def run_without_puppet(self, program: Path, script: str) -> None:
        self.run(Machine(remove_puppet=True, readable=[program.parent]), script)

    def ask_puppet(self, nodes: list[str], mode: str) -> list[Compilation]:
        """`lab/compile.rb` explains the modes."""
        results = [self.out / f"puppet-{number}.json" for number in range(len(nodes))]
        jobs = []
        for node, result in zip(nodes, results, strict=True):
            arguments = [*self.site.compile_arguments(node), "--basemodulepath", "/site/bundled"]
            jobs.append({"arguments": arguments, "result": str(result)})
        (self.root / "jobs.json").write_text(json.dumps(jobs))
        command = shlex.join(["ruby", str(LAB / "compile.rb"), mode, "jobs.json"])
        self.run(Machine(readable=[LAB, debian_modules()]), command)
        return [read_compilation(result) for result in results]


def read_compilation(result: Path) -> Compilation:
    seconds, cpu_seconds = json.loads(Path(f"{result}.seconds").read_text())
    return Compilation(json.loads(result.read_text(errors="replace")), seconds, cpu_seconds)
