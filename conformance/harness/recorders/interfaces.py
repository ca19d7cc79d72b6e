"""The inventory of plugin interfaces, `crates/ruby/interfaces.txt`."""

import subprocess

from ..lab import LAB, Machine
from . import CRATES, inner_methods
from .releases import Release

INVENTORY = CRATES / "ruby" / "interfaces.txt"
LEFT_OUT = "- "


def record(releases: list[Release]) -> None:
    """Only adds. A new line is not marked, so the test fails until it is built or left out."""
    folders = [release.folder for release in releases]
    machine = Machine("spec", readable=[LAB, *{folder.parent for folder in folders}])
    command = machine.command_line(["ruby", LAB / "interfaces.rb", *folders])
    lines = {line.removeprefix(LEFT_OUT): line for line in INVENTORY.read_text().splitlines()}
    for name in subprocess.check_output(command, text=True).splitlines():
        lines.setdefault(name, name)
    INVENTORY.write_text("".join(f"{lines[name]}\n" for name in sorted(lines)))
    inner_methods.record()
    print(f"{INVENTORY.name}: {len(lines)} interfaces")
