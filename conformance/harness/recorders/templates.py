"""Ruby's results in `crates/erb/src/rendered.jsonl`."""

import subprocess

from ..lab import LAB, Machine
from . import CRATES

RENDERED = CRATES / "erb" / "src" / "rendered.jsonl"


def record() -> None:
    command = Machine(readable=[LAB]).command_line(["ruby", LAB / "render.rb"])
    rendered = subprocess.check_output(command, input=RENDERED.read_bytes())
    RENDERED.write_bytes(rendered)
    print(f"{RENDERED.name}: {len(rendered.splitlines()) - 1} templates")
