"""Holds twins against the Ruby of a module's release, and records its digests where they agree.

The digests are first listed on trial, and the program is built with them.
"""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from ..cases import Json
from ..lab import CONFORMANCE, LAB, Machine, debian_modules
from ..modules import puppet_survey, survey
from .digests import TABLES, Known, digest_in, file_in, read_table, write_table
from .releases import Release

PROGRAM = CONFORMANCE.parent / "target" / "debug" / "bunraku"
# A twin is not proven by calls that are all refused.
LEAST_ACCEPTED_CALLS = 10
# See `to_python` and `to_ruby` in docs/differences.md.
LISTED = "LocalRef"
# The kinds of trial for a twin of types, where they are not named after it.
KINDS = {
    "anchor": "concat",
    "selinux_core": "selinux",
    "sshkeys_core": "sshkey|ssh_authorized_key",
}


@dataclass
class Candidate:
    """A twin, and the files of a release for which it would stand."""

    crate: str
    release: Release
    files: list[Known]

    @property
    def name(self) -> str:
        return self.files[0].twin if self.crate == "types" else self.files[0].subject


def candidates(crate: str, release: Release, table: list[Known]) -> list[Candidate]:
    """For each function, fact or set of types, the latest twin that knows most of its files."""
    choices: dict[str, dict[str, list[str]]] = {}
    for known in table:
        if known.module == release.module:
            group = known.twin.partition("@")[0] if crate == "types" else known.subject
            choices.setdefault(group, {}).setdefault(known.twin, []).append(known.subject)
    listed = {(known, known.twin) for known in table}
    found = []
    for twins in choices.values():
        offers = [
            [
                Known(digest_in(release, subject) or "", subject, twin, str(release))
                for subject in dict.fromkeys(subjects)
            ]
            for twin, subjects in twins.items()
        ]
        files = max(reversed(offers), key=lambda one: sum((k, k.twin) in listed for k in one))
        if all(known.digest for known in files):
            found.append(Candidate(crate, release, files))
    return found


def extended(table: list[Known], chosen: list[Candidate]) -> list[Known]:
    """Each new file comes after the others of its subject."""
    table = list(table)
    for known in (known for candidate in chosen for known in candidate.files):
        if not any(other == known and other.twin == known.twin for other in table):
            last = max(at for at, other in enumerate(table) if other.subject == known.subject)
            same_twin = [at for at, other in enumerate(table) if other.twin == known.twin]
            is_type = known.subject.startswith("puppet")
            table.insert((same_twin[-1] if is_type else last) + 1, known)
    return table


def seed_of(candidate: Candidate) -> int:
    return int(candidate.files[0].digest[:4], 16)


def function_answers(chosen: list[Candidate]) -> list[Json]:
    """Puppet's, and then ours."""
    release = chosen[0].release
    modulepath = [LAB, release.folder.parent, debian_modules()]
    answers = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        files = {one.name: str(file_in(release, one.name)) for one in chosen}
        (folder / "files.json").write_text(json.dumps(files))
        # What the functions declare must not be applied.
        code = f"survey::functions('{folder}', {seed_of(chosen[0])}) fail('done')"
        for program in ("puppet", PROGRAM):
            machine = Machine(writable=[folder], readable=[*modulepath, PROGRAM.parent])
            command = ["env", "BUNRAKU_NO_CLOUD_FACTS=1", str(program), "apply", "-e", code]
            command.append("--strict=warning")
            done = machine.capture([*command, "--modulepath", ":".join(map(str, modulepath))])
            if not (folder / "answers.json").exists():
                sys.exit(f"{program} did not get through {release}:\n{done.stderr[-3000:]}")
            answers.append(json.loads((folder / "answers.json").read_text()))
            (folder / "answers.json").unlink()
    return answers


def hold_functions(chosen: list[Candidate]) -> list[str]:
    puppet, ours = function_answers(chosen)

    def objection(name: str) -> str:
        accepted = sum(not line.endswith(" is refused") for line in puppet[name])
        too_few = f"only {accepted} calls were accepted" if accepted < LEAST_ACCEPTED_CALLS else ""
        pairs = zip_longest(puppet[name], ours[name], fillvalue="")
        wrong = [pair for pair in pairs if pair[0] != pair[1] and LISTED not in pair[0]]
        return "\n".join(f"-{theirs:.300}\n+{own:.300}" for theirs, own in wrong[:3]) or too_few

    return [objection(one.name) for one in chosen]


def hold_types(chosen: list[Candidate]) -> list[str]:
    def objection(one: Candidate) -> str:
        name = one.name.partition("@")[0]
        command = [f"{CONFORMANCE}/trials", "-p", str(PROGRAM), "--module", str(one.release.folder)]
        command += ["-k", KINDS.get(name, name.removesuffix("_core")), "--seed", str(seed_of(one))]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        return (done.stdout + done.stderr).strip() if done.returncode else ""

    return [objection(one) for one in chosen]


def hold_facts(chosen: list[Candidate]) -> list[str]:
    """One machine is all the input there is, so one difference refuses them all."""
    folders = [chosen[0].release.folder.parent]
    puppet, ours = puppet_survey(folders)["facts"], survey(folders, PROGRAM)["facts"]
    wrong = [name for name, fact in puppet.items() if ours.get(name) != fact]
    return [f"these facts differ: {', '.join(wrong)}" if wrong else ""] * len(chosen)


HOLDERS = {"functions": hold_functions, "types": hold_types, "facts": hold_facts}


def record(releases: list[Release], only_new: bool) -> int:
    tables = {crate: read_table(crate) for crate in TABLES}
    groups = [
        [
            one
            for one in candidates(crate, release, table)
            if not only_new or extended(table, [one]) != table
        ]
        for release in releases
        for crate, table in tables.items()
    ]

    def write_tables(chosen: list[Candidate]) -> None:
        for crate, table in tables.items():
            write_table(crate, extended(table, [one for one in chosen if one.crate == crate]))

    tried = [one for group in groups for one in group]
    agreeing = []
    try:
        write_tables(tried)
        subprocess.run(["cargo", "build", "--quiet"], cwd=CONFORMANCE.parent, check=True)
        for group in filter(None, groups):
            for one, objection in zip(group, HOLDERS[group[0].crate](group), strict=True):
                if objection:
                    print(f"FAIL {one.release} {one.name}\n{objection}\n", flush=True)
                else:
                    agreeing.append(one)
    finally:
        write_tables(agreeing)
    print(
        f"{len(agreeing)} of {len(tried)} twins agree with the Ruby, and their digests are listed"
    )
    return int(len(agreeing) < len(tried))
