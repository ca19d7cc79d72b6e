"""Inside a lab machine: applies a batch of trials, and writes what came of each.

run_trials.py JOB.json RESULT.json

Trial N is the class `tN` in the file `tN.pp`, and has the folder /t/N. The class tells which events
are whose, and the file whose fault a refusal is.
"""

import json
import os
import re
import shutil
import stat
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from observe import ownership

CONFORMANCE = Path(__file__).resolve().parent.parent
LAB = CONFORMANCE.parent / "lab"
MANIFESTS = Path("/case/manifests")
MODULES = Path("/case/modules")
REPORT = Path("/case/var/last_run_report.yaml")
RUNS = {"noop": ["--noop"], "first": [], "second": []}
# How an error may name its trial: by its manifest, its folder, or a title.
MARKS = (r"\.t(\d+)\.pp", r"/t/(\d+)", r"\['?t(\d+)")
SEPARATOR = "=== trial "


def capture(command: list[str], **options: Any) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", check=False, **options
    )


def bash(script: str) -> subprocess.CompletedProcess[str]:
    Path("/case/script").write_text(script)
    return capture(["bash", "/case/script"], stdin=subprocess.DEVNULL, cwd="/case")


def run_scripts(trials: dict[str, Any], which: str) -> dict[str, list[str]]:
    """Runs each trial's set-up, or its observer, and gives the lines that it printed."""
    script = ". /case/functions\n"
    for number, trial in trials.items():
        if trial[which]:
            script += f"echo; echo '{SEPARATOR}{number}'; (cd /t/{number}\n{trial[which]}\n)\n"
    parts = (part.splitlines() for part in bash(script).stdout.split(f"\n{SEPARATOR}")[1:])
    return {lines[0]: [f"  {line}" for line in lines[1:]] for lines in parts}


def tree(path: Path) -> Iterator[str]:
    if not os.path.lexists(path):
        yield f"  {path} absent"
        return
    info = path.lstat()
    start = f"  {path} {stat.filemode(info.st_mode)} {ownership(info)}"
    if stat.S_ISLNK(info.st_mode):
        yield f"{start} -> {os.readlink(path)}"
    elif stat.S_ISREG(info.st_mode):
        # The header of a file of lines is dated, and names the program.
        content = re.sub(rb"(?m)^# HEADER.*\n", b"", path.read_bytes())
        yield f"{start} {content!r}"
    else:
        yield start
    if stat.S_ISDIR(info.st_mode):
        for inner in sorted(path.iterdir()):
            yield from tree(inner)


class Batch:
    def __init__(self, job: dict[str, Any]) -> None:
        self.trials: dict[str, Any] = job["trials"]
        self.program: str = job.get("program", "puppet")
        self.refused: dict[str, str] = {}
        self.lines: dict[str, list[str]] = defaultdict(list)
        self.messages: dict[str, list[str]] = defaultdict(list)
        self.exits: list[int] = []
        # For a trial, the first run to which a refresh was left over.
        self.kept: dict[str, str] = {}

    def write_manifests(self, numbers: list[str]) -> None:
        shutil.rmtree(MANIFESTS, ignore_errors=True)
        MANIFESTS.mkdir()
        for number in numbers:
            text = f"class t{number} {{\n{self.trials[number]['manifest']}\n}}\ninclude t{number}\n"
            # Files are read in the order of their names.
            (MANIFESTS / f"{int(number):06}.t{number}.pp").write_text(text)

    def apply(self, numbers: list[str], flags: list[str]) -> int:
        """One invalid resource ends a whole run, so the trial that it names is taken out."""
        while True:
            self.write_manifests([number for number in numbers if number not in self.refused])
            REPORT.unlink(missing_ok=True)
            command = [self.program, "apply", str(MANIFESTS), "--detailed-exitcodes", *flags]
            command += ["--color=false", "--confdir=/case/etc", "--vardir=/case/var"]
            command += [f"--modulepath={MODULES}", f"--lastrunreport={REPORT}", "--reports=none"]
            done = capture(command, stdin=subprocess.DEVNULL, cwd="/")
            if done.returncode in (0, 2, 4, 6):
                return done.returncode
            errors = re.findall(r"(?ims)^error\b.*?(?=^error\b|\Z)", done.stderr) or [""]
            named = next(filter(None, (re.search(mark, errors[-1]) for mark in MARKS)), None)
            if not named or named[1] in self.refused or named[1] not in numbers:
                sys.exit(f"exit {done.returncode}, naming no trial:\n{done.stderr[-3000:]}")
            self.refused[named[1]] = " ".join(errors[-1].split())

    def sift_for_puppet(self) -> None:
        """Puppet takes seconds to start, so one process finds most of what it refuses."""
        self.write_manifests(list(self.trials))
        done = capture(["ruby", str(LAB / "refused.rb"), str(MANIFESTS), str(MODULES)])
        if done.returncode:
            sys.exit(done.stderr)
        self.refused |= json.loads(done.stdout.splitlines()[-1])

    def observe(self, run: str, numbers: list[str]) -> None:
        events: dict[str, list[str]] = defaultdict(list)
        done = capture(["ruby", str(LAB / "statuses.rb"), str(REPORT)])
        if done.returncode:
            sys.exit(f"the report cannot be read:\n{done.stderr}")
        report = json.loads(done.stdout)
        for number in re.findall(r"/T(\d+)\b", " ".join(report["kept"])):
            self.kept.setdefault(number, run)
        for status in report["statuses"]:
            if owner := re.search(r"(?:^|/)T(\d+)\b", "/".join(status["path"])):
                events[owner[1]].append(f"  {status['name']}: {', '.join(status['outcome'])}")
                self.messages[owner[1]] += [f"{run}: {text}" for text in status["messages"]]
        applied = {number: self.trials[number] for number in numbers if number not in self.refused}
        printed = run_scripts(applied, "observe")
        for number in applied:
            state = [*tree(Path("/t", number)), *printed.get(number, [])]
            self.lines[number] += [f"{run}{line}" for line in [*sorted(events[number]), *state]]


def prepare(job: dict[str, Any]) -> None:
    MODULES.mkdir(parents=True)
    for module in job["modules"]:
        (MODULES / Path(module).name).symlink_to(module)
    for number in job["trials"]:
        Path("/t", number).mkdir(parents=True)
    os.environ["CONFORMANCE"] = str(CONFORMANCE)
    libraries = 'for lib in "$CONFORMANCE"/lib/*.sh; do . "$lib"; done'
    done = bash(f"{libraries}\nset -e\n{job['prepare']}\ndeclare -f >/case/functions\n")
    if done.returncode:
        sys.exit(f"the preparation failed:\n{done.stderr}")
    run_scripts(job["trials"], "setup")


def main() -> None:
    job = json.loads(Path(sys.argv[1]).read_text())
    os.umask(0o022)
    os.environ["BUNRAKU_NO_CLOUD_FACTS"] = "1"
    prepare(job)
    batch = Batch(job)
    left_out = job.get("left_out", [])
    if "program" not in job:
        batch.sift_for_puppet()
    elif left_out:
        # Only to learn whether they are refused: the tag matches no resource.
        batch.apply(left_out, ["--noop", "--tags=no_such_tag"])
    numbers = [number for number in batch.trials if number not in left_out]
    for run, flags in RUNS.items():
        batch.exits.append(batch.apply(numbers, flags))
        batch.observe(run, numbers)
    parts = ("refused", "lines", "messages", "exits", "kept")
    result = {name: getattr(batch, name) for name in parts}
    Path(sys.argv[2]).write_text(json.dumps(result))


if __name__ == "__main__":
    main()
