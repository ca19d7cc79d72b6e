"""Applies random resources with Puppet and with Bunraku, and compares what they do.

Each trial is applied with --noop, for real, and again. After each run, its events and its part of
the machine must be the same. README.md says how to add a kind of trial.
"""

import argparse
import importlib
import os
import pkgutil
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..cases import Json
from ..compare import difference
from ..lab import CONFORMANCE, RELEASE_BUILD
from . import kinds
from .batches import Batch
from .trial import Dice, Kind, Trial

DIFFERENCES = CONFORMANCE.parent / "docs" / "differences.md"


def find_kinds(pattern: str) -> dict[str, Kind]:
    names = [module.name for module in pkgutil.iter_modules(kinds.__path__)]
    chosen = [name for name in names if re.fullmatch(pattern, name) and name[0] != "_"]
    if not chosen:
        sys.exit(f"no kind matches '{pattern}'; there are: {', '.join(names)}")
    return {name: importlib.import_module(f"{kinds.__name__}.{name}").KIND for name in chosen}


def make_batches(name: str, kind: Kind, arguments: argparse.Namespace) -> list[Batch]:
    numbers = arguments.only or range(1, max(1, arguments.count // kind.cost) + 1)
    trials = [(number, kind.make(Dice(arguments.seed, name, number))) for number in numbers]
    page = " ".join(DIFFERENCES.read_text().split())
    for _, trial in trials:
        if trial.listed not in page:
            sys.exit(f"the kind {name} names '{trial.listed}', which {DIFFERENCES.name} lacks")
    starts = range(0, len(trials), kind.batch)
    releases = [release.resolve() for release in arguments.module]
    return [Batch(name, kind, dict(trials[at : at + kind.batch]), releases) for at in starts]


def account(answer: Json, number: int) -> list[str]:
    """What came of one trial, as lines to compare."""
    if str(number) in answer["refused"]:
        return ["refused"]
    lines: list[str] = answer["lines"].get(str(number), ["accepted"])
    return lines


def is_kept_refresh(puppet: Json, ours: Json, number: int) -> bool:
    """Whether nothing differs before the run in which Bunraku made up for a lost refresh."""
    # The run under --noop already says that a refresh is due, which the first one then makes.
    runs_before = {"noop": ("noop",), "first": ("noop",), "second": ("noop", "first")}
    before = runs_before.get(ours["kept"].get(str(number)), ())

    def earlier(answer: Json) -> list[str]:
        return [line for line in account(answer, number) if line.startswith(before)]

    # Under --noop, a resource with `noop => false` changes, and its subscribers do not follow.
    loss = re.compile(r"^first.*\((skipped|failed)|^noop.* success")
    return any(map(loss.search, earlier(puppet))) and earlier(puppet) == earlier(ours)


def show(label: str, trial: Trial, diff: str, answers: dict[str, Json], number: int) -> None:
    print(f"FAIL {label}\n--- setup\n{trial.setup.strip()}\n--- manifest\n{trial.manifest.strip()}")
    print(diff)
    for name, answer in answers.items():
        refusal = answer["refused"].get(str(number))
        for message in [refusal] if refusal else answer["messages"].get(str(number), []):
            print(f"  {name}: {message[:300]}")
    print()


def judge(batch: Batch, puppet: Json, ours: Json, verbose: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for number, trial in batch.trials.items():
        diff = difference(account(puppet, number), account(ours, number))
        if not diff:
            counts["refused by both" if str(number) in ours["refused"] else "same"] += 1
        elif trial.listed or is_kept_refresh(puppet, ours, number):
            counts["listed"] += 1
        else:
            counts["different"] += 1
            label = f"{batch.kind_name} {number}"
            if verbose:
                show(label, trial, diff, {"Puppet": puppet, "Bunraku": ours}, number)
            else:
                print(f"FAIL {label}")
    # A run has one exit code for all its trials, so it says something only if none differed.
    if not counts["different"] + counts["listed"] and puppet["exits"] != ours["exits"]:
        print(f"FAIL {batch.kind_name}: exit codes {ours['exits']}, not {puppet['exits']}")
        counts["exit codes"] += 1
    return counts


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-p", "--program", type=Path, default=RELEASE_BUILD)
    parser.add_argument("-k", "--kinds", default=".*", help="a regular expression for whole names")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each difference")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100, help="trials of each kind")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="just these trials")
    parser.add_argument(
        "--module",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="a release to use in place of Debian's",
    )
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if not arguments.program.is_file():
        sys.exit(f"{arguments.program} is not built")
    batches = []
    for name, kind in find_kinds(arguments.kinds).items():
        batches += make_batches(name, kind, arguments)

    def ask_both(batch: Batch) -> tuple[Json, Json]:
        puppet = batch.ask_puppet()
        return puppet, batch.ask_program(arguments.program.resolve(), puppet)

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for batch, (puppet, ours) in zip(batches, pool.map(ask_both, batches), strict=True):
            counts += judge(batch, puppet, ours, arguments.verbose)
    total = sum(len(batch.trials) for batch in batches)
    print(
        f"seed {arguments.seed}: {counts['same'] + counts['refused by both']} of {total} trials "
        f"agree ({counts['refused by both']} of them refused by both), "
        f"{counts['listed']} differ as listed, {counts['different']} differ otherwise"
    )
    return int(counts["different"] + counts["exit codes"] > 0)
