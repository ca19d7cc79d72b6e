"""Throwaway machines, through the script `lab/lab`."""

import hashlib
import json
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

CONFORMANCE = Path(__file__).resolve().parent.parent
LAB = CONFORMANCE.parent / "lab"
RELEASE_BUILD = CONFORMANCE.parent / "target" / "release" / "bunraku"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bunraku-lab"


@dataclass
class Machine:
    """What a fresh machine has. A shared folder has the same path inside as outside."""

    image: str = "agent"
    boot: bool = False
    remove_puppet: bool = False
    writable: list[Path] = field(default_factory=list)
    readable: list[Path] = field(default_factory=list)

    def command_line(self, command: Sequence[str | Path]) -> list[str | Path]:
        line: list[str | Path] = [LAB / "lab", "run", "--image", self.image]
        if self.boot:
            line.append("--boot")
        if self.remove_puppet:
            line.append("--no-puppet")
        for folder in self.writable:
            line += ["--bind", folder]
        for folder in self.readable:
            line += ["--bind-ro", folder]
        return [*line, "--", *command]

    def run(self, command: Sequence[str | Path]) -> None:
        subprocess.run(self.command_line(command), check=True, stdin=subprocess.DEVNULL)

    def capture(self, command: Sequence[str | Path]) -> subprocess.CompletedProcess[str]:
        return capture(self.command_line(command))


def capture(
    command: Sequence[str | Path], timeout: float | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a command for its output and its exit status, whatever that is."""
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=timeout,
        check=False,
    )


@cache
def debian_modules() -> Path:
    """A modulepath of the modules that Debian packages. Inside a machine, $LAB_MODULES names it."""
    if given := os.environ.get("LAB_MODULES"):
        return Path(given)
    return Path(subprocess.check_output([LAB / "lab", "modules"], text=True).strip())


def cached_catalog(inputs: object) -> Path:
    """Where Puppet's catalog of other people's code is kept, named by all that it is made from."""
    digest = hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
    return CACHE / "expected" / f"{digest}.json"
