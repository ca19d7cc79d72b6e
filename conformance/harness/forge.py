"""Applies the types and providers of real modules with Puppet and with Bunraku.

A case in `forge/` is a scenario that is named after its module. What Puppet prints for it holds
that module's text, so it is kept in the lab's cache.
"""

import json
import os
import re
import sys
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import scenarios
from .cases import Case, Json, read_suite
from .compare import difference, print_fault
from .lab import CONFORMANCE, cached_catalog

HELPERS = [CONFORMANCE / "lib" / name for name in ("fakes.sh", "fake_api.py", "forge.sh")]


BASE64 = re.compile(r'"((?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]{2})"')


def modules_of(case: Case, folders: list[Path]) -> list[Path]:
    modules = []
    for name in [case.name, *case.options.get("needs", "").split()]:
        found = [folder / name for folder in folders if (folder / name).is_dir()]
        if not found:
            sys.exit(f"{case.label} needs the module {name}: forge/sources.txt says where it is")
        modules.append(found[0])
    return modules


def puppet_result(case: Case, modules: list[Path]) -> Json:
    files = sorted(file for module in modules for file in module.glob("lib/**/*.rb"))
    times = [(str(file), file.stat().st_mtime) for file in files]
    kept = cached_catalog([case.options, case.files, times, [one.read_text() for one in HELPERS]])
    if not kept.exists():
        done = scenarios.run(case, None, modules)
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps({"output": done.stdout.splitlines(), "log": done.stderr}))
    result: Json = json.loads(kept.read_text())
    return result


def decoded(line: str, ours: str) -> str:
    """Puppet's report has Base64 for a string that Ruby took for bytes, and ours has its text."""

    def text(match: re.Match[str]) -> str:
        quoted = json.dumps(b64decode(match[1] + "==").decode(errors="replace"))
        return quoted if quoted in ours else match[0]

    return BASE64.sub(text, line) if " -> " in line else line


def fault_of(case: Case, modules: list[Path], program: Path) -> str:
    puppet = puppet_result(case, modules)
    # Two programs that refuse a manifest would agree, too.
    if not any(" success" in line for line in puppet["output"]):
        return f"Puppet changed nothing\n{puppet['log']}"
    ours = scenarios.run(case, program, modules)
    expected = [decoded(line, ours.stdout) for line in puppet["output"]]
    diff = difference(expected, ours.stdout.splitlines())
    return f"it differs from Puppet\n{diff}\n--- stderr\n{ours.stderr}" if diff else ""


def check(folders: list[Path], program: Path, pattern: str, verbose: bool) -> int:
    suites = sorted((CONFORMANCE / "forge").glob("*.applied"))
    cases = [case for suite in suites for case in read_suite(suite) if case.matches(pattern)]
    failures = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = pool.map(lambda case: fault_of(case, modules_of(case, folders), program), cases)
        for case, fault in zip(cases, faults, strict=True):
            if fault:
                print_fault(case.label, fault, verbose)
                failures += 1
    print(f"{len(cases) - failures} of {len(cases)} modules are applied as by Puppet")
    return int(failures > 0)
