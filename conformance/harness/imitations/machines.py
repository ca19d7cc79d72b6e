"""Has Puppet or Bunraku evaluate probes on a lab machine, with the Ruby that Puppet runs on."""

import hashlib
import json
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..lab import CACHE, CONFORMANCE, Machine, debian_modules
from .probe import Probe, code

PROBE_FUNCTION = CONFORMANCE / "lib" / "probe.rb"
SECONDS_LIMIT = 600

# A probe chooses its data by setting `$file` or `$pattern`.
HIERA = {
    "version": 5,
    "defaults": {"datadir": "/data"},
    "hierarchy": [
        {"name": "YAML", "data_hash": "yaml_data", "path": "%{file}.yaml"},
        {"name": "JSON", "data_hash": "json_data", "path": "%{file}.json"},
        {"name": "HOCON", "data_hash": "hocon_data", "path": "%{file}.conf"},
        {"name": "globs", "data_hash": "own_path", "glob": "%{pattern}"},
    ],
}
PRELUDE = """
function own_path($options, $context) { return({ 'paths' => [$options['path']] }) }
$file = 'none'
$pattern = 'none'
lookup('k', Any, 'first', 'absent')
inline_template('<% require "shellwords" %><% Shellwords.shellsplit("") %>')
"""


@dataclass(frozen=True)
class Answer:
    is_error: bool
    # The value as Ruby inspects it, or the error's message.
    text: str


def lay_out(probes: dict[str, Probe], folder: Path) -> None:
    calls = (f"probe({code(label)}) || {{ {probe.code} }}\n" for label, probe in probes.items())
    (folder / "site.pp").write_text(PRELUDE + "".join(calls))
    (folder / "hiera.yaml").write_text(json.dumps(HIERA))
    functions = folder / "modules/probe/lib/puppet/functions"
    functions.mkdir(parents=True)
    shutil.copy(PROBE_FUNCTION, functions)
    (folder / "modules/stdlib").symlink_to(debian_modules() / "stdlib")
    (folder / "data").mkdir()
    for probe in probes.values():
        for name, text in probe.files.items():
            path = folder / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())
        for name, target in probe.links.items():
            (folder / "data" / name).symlink_to(target)


def evaluate(probes: dict[str, Probe], program: Path | None) -> str:
    """The lines that `probe.rb` wrote. Without a program, Puppet's."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        lay_out(probes, folder)
        machine = Machine(writable=[folder], readable=[debian_modules()])
        if program:
            machine.readable.append(program.parent)
        script = (
            f"cd {folder} && cp -a data /data && export ANSWERS=$PWD/answers"
            f' BUNRAKU_NO_CLOUD_FACTS=1 LANG=C.UTF-8 && timeout {SECONDS_LIMIT} "$0" apply'
            " --modulepath $PWD/modules --hiera_config $PWD/hiera.yaml site.pp"
        )
        run = machine.capture(["sh", "-c", script, program or "puppet"])
        if run.returncode:
            sys.exit(f"{program or 'Puppet'} ended with {run.returncode}:\n{run.stderr[-3000:]}")
        return (folder / "answers").read_text()


def read_answers(lines: str) -> dict[str, Answer]:
    rows = (json.loads(line) for line in lines.split("\n") if line)
    return {label: Answer(is_error, text) for label, is_error, text in rows}


def ask_program(probes: dict[str, Probe], program: Path) -> dict[str, Answer]:
    return read_answers(evaluate(probes, program))


def ask_puppet(probes: dict[str, Probe]) -> dict[str, Answer]:
    inputs = repr((probes, HIERA, PRELUDE, PROBE_FUNCTION.read_text()))
    cached = CACHE / "imitations" / hashlib.sha256(inputs.encode()).hexdigest()
    if not cached.exists():
        lines = evaluate(probes, None)
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_text(lines)
    return read_answers(cached.read_text())
