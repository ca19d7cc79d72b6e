"""The case files, whose format README.md describes."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .lab import CONFORMANCE

Json = dict[str, Any]

FILE_HEADING = re.compile(r"--- ([\w.][\w./@+-]*)")


@dataclass
class Case:
    suite: Path
    name: str
    options: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)

    @property
    def is_scenario(self) -> bool:
        return self.suite.suffix != ".cases"

    @property
    def needs_modules(self) -> bool:
        return "modules" in self.options

    @property
    def label(self) -> str:
        return f"{self.suite.stem}/{self.name}"

    def matches(self, pattern: str) -> bool:
        return re.search(pattern, self.label) is not None

    def facts(self) -> Json:
        own: Json = json.loads(self.files.get("facts.json", "{}"))
        return named_facts(self.options.get("facts", "debian-13")) | own

    def write_files(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in self.files.items():
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(text.encode())


def named_facts(name: str) -> Json:
    facts: Json = json.loads((CONFORMANCE / "facts" / f"{name}.json").read_text())
    return facts


def read_suite(suite: Path) -> list[Case]:
    cases: list[Case] = []
    current_file = ""
    # Reading bytes keeps the carriage returns that some cases hold on purpose.
    for line in suite.read_bytes().decode().split("\n")[:-1]:
        if line.startswith("=== "):
            cases.append(Case(suite, line[4:].strip()))
            current_file = "script" if cases[-1].is_scenario else "manifests/site.pp"
            continue
        if not cases:
            continue
        case = cases[-1]
        if line.startswith("@ ") and not case.files:
            key, _, value = line[2:].partition(" ")
            case.options[key] = value.strip()
        elif heading := FILE_HEADING.fullmatch(line):
            current_file = heading[1]
            case.files[current_file] = ""
        else:
            case.files[current_file] = case.files.get(current_file, "") + line + "\n"
    if len({case.name for case in cases}) != len(cases):
        sys.exit(f"{suite}: two cases share a name")
    return cases


def find_cases(paths: list[Path], pattern: str) -> list[Case]:
    """The cases in these files and folders whose labels match."""
    suites: list[Path] = []
    for path in paths:
        if path.is_dir():
            suites += sorted([*path.rglob("*.cases"), *path.rglob("*.scenarios")])
        else:
            suites.append(path)
    cases = [case for suite in suites for case in read_suite(suite)]
    return [case for case in cases if case.matches(pattern)]
