"""Catalog cases: compiling one with Puppet in the lab, or with Bunraku on this machine."""

import json
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from .cases import Case, Json
from .compare import comparable, difference, pretty
from .lab import LAB, Machine, capture, debian_modules

TIME_LIMIT = 60


def unpack(case: Case, root: Path) -> list[str]:
    """Writes the case's files under `root`, and returns the arguments that compile them."""
    case.write_files(root / "production")
    (root / "facts.json").write_text(json.dumps(case.facts()))
    (root / "etc").mkdir(exist_ok=True)
    modules = debian_modules() if case.needs_modules else root / "etc"
    return [
        *("catalog", "compile", case.options.get("node", "node.example.test")),
        *("--facts", f"{root}/facts.json"),
        *("--confdir", f"{root}/etc"),
        *("--vardir", f"{root}/var"),
        *("--environmentpath", str(root)),
        *("--environment", "production"),
        *("--basemodulepath", str(modules)),
        *("--render-as", "json"),
        *shlex.split(case.options.get("settings", "")),
    ]


def read_result(text: str, case: Case, root: Path) -> Json:
    """A catalog or an error, without the paths that differ from run to run."""
    text = text.replace(str(root), "<root>")
    if case.needs_modules:
        text = text.replace(str(debian_modules()), "<modules>")
    result: Json = json.loads(text)
    return result if "error" in result else comparable(result)


def ask_puppet(cases: list[Case]) -> list[Json]:
    """One machine compiles all the cases, since Puppet is slow to start."""
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        unpacked = [(case, folder / str(number)) for number, case in enumerate(cases)]
        jobs = [
            {"arguments": unpack(case, root), "result": f"{root}/result.json"}
            for case, root in unpacked
        ]
        (folder / "jobs.json").write_text(json.dumps(jobs))
        machine = Machine(writable=[folder], readable=[LAB])
        if any(case.needs_modules for case in cases):
            machine.readable.append(debian_modules())
        machine.run(["ruby", LAB / "compile.rb", "apart", folder / "jobs.json"])
        return [
            read_result((root / "result.json").read_text(), case, root) for case, root in unpacked
        ]


def check(case: Case, expected: Json, program: Path) -> str:
    """Returns how the program differs from Puppet on this case, or nothing."""
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        try:
            done = capture([program, *unpack(case, root)], timeout=TIME_LIMIT)
        except subprocess.TimeoutExpired:
            return f"no answer in {TIME_LIMIT} s"
    if "error" in expected:
        return check_refusal(case, expected, done)
    if done.returncode != 0:
        return f"exit status {done.returncode}\n{done.stderr}"
    try:
        actual = read_result(done.stdout, case, root)
    except (ValueError, KeyError, TypeError) as error:
        return f"stdout is not a catalog: {error!r}"
    return difference(pretty(expected), pretty(actual))


def check_refusal(case: Case, expected: Json, done: subprocess.CompletedProcess[str]) -> str:
    if done.returncode != 1:
        return f"exit status {done.returncode}, but Puppet refuses this: {expected['error']}"
    if line := expected.get("line"):
        file = Path(expected["file"])
        if not re.search(rf"{re.escape(file.name)}(:|, line: ){line}\b", done.stderr):
            return f"the error does not point at {file}:{line}\n{done.stderr}"
    cause = case.options["fails"]
    if cause.lower() not in done.stderr.lower():
        return f"the error does not mention {cause!r}\n{done.stderr}"
    return ""
