"""Puppet's answers in `crates/functions/src/cases`, whose format `tests.rs` there describes."""

import json
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..cases import Json
from ..lab import LAB, Machine, debian_modules
from . import CRATES
from .digests import read_table
from .releases import Release

CASES = CRATES / "functions" / "src" / "cases"
REFUSED = "  refused:"
# What Puppet puts around the cause: the kind of error, the place and the node.
NOISE = re.compile(
    r"Evaluation Error: |Error while evaluating an? [\w' -]+, "
    r"| \((file: [^,)]+, )?line: \d+(, column: \d+)?\)| on node n$|(?<=0x)[0-9a-f]{8,}"
)


@dataclass
class Case:
    code: str
    # The line that names Bunraku's own error, which recording leaves as it is.
    refusal: str = REFUSED

    def manifest(self) -> str:
        statements, _, expression = self.code.rpartition(" ;; ")
        return f"{statements}\n$r = {expression}\nnotify {{ 'r': message => String($r, '%p') }}"

    def lines(self, result: Json) -> list[str]:
        if "value" in result:
            return [self.code, "  => " + result["value"].replace("\n", "⏎")]
        cause = " ".join(NOISE.sub("", result["error"]).split())
        return [self.code, self.refusal, f"  puppet: {cause[:200].rstrip()}"]


def read_cases(file: Path) -> tuple[dict[str, str], list[Case]]:
    options = {}
    cases: list[Case] = []
    for line in file.read_bytes().decode().split("\n")[:-1]:
        if line.startswith("@ "):
            _, name, value = line.split()
            options[name] = value
        elif line.startswith(REFUSED):
            cases[-1].refusal = line
        elif not line.startswith("  "):
            cases.append(Case(line))
    return options, cases


def modules_with(chosen: list[Release]) -> dict[str, Path]:
    """These releases, and Debian's of the other modules that have twins."""
    if not chosen:
        return {}
    names = {known.module for known in read_table("functions")}
    debian = {name: folder for name in names if (folder := debian_modules() / name).exists()}
    return debian | {release.module: release.folder for release in chosen}


def ask_puppet(cases: list[Case], strict: str, modules: dict[str, Path]) -> list[Json]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "modules").mkdir()
        for name, target in modules.items():
            (folder / "modules" / name).symlink_to(target)
        job = {
            "modulepath": [str(folder / "modules"), str(CASES / "modules")],
            "strict": strict,
            "facts": json.loads((CASES / "facts.json").read_text()),
            "manifests": [case.manifest() for case in cases],
        }
        (folder / "job.json").write_text(json.dumps(job))
        machine = Machine(writable=[folder], readable=[LAB, CASES, *modules.values()])
        machine.run(["ruby", LAB / "evaluate.rb", folder / "job.json", folder / "result.json"])
        results: list[Json] = json.loads((folder / "result.json").read_text())
    return results


def record(releases: list[Release]) -> None:
    at_hand = {str(release): release for release in releases}
    for file in sorted(CASES.glob("*.txt")):
        options, cases = read_cases(file)
        wanted = [f"{name}-{version}" for name, version in options.items() if name != "strict"]
        if missing := set(wanted) - at_hand.keys():
            print(f"{file.name}: left as it is, since no folder holds {', '.join(missing)}")
            continue
        modules = modules_with([at_hand[name] for name in wanted])
        results = ask_puppet(cases, options.get("strict", "error"), modules)
        lines = [f"@ {name} {value}" for name, value in options.items()]
        for case, result in zip(cases, results, strict=True):
            lines += case.lines(result)
        file.write_bytes(("\n".join(lines) + "\n").encode())
        print(f"{file.name}: {len(cases)} cases")
