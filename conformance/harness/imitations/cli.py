"""Evaluates random expressions with Puppet and with Bunraku, and compares the values.

They are for what Puppet leaves to Ruby and Bunraku does itself. README.md says how to add a kind.
"""

import argparse
import importlib
import pkgutil
import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ..lab import RELEASE_BUILD
from ..trials.trial import Dice
from . import kinds
from .machines import Answer, ask_program, ask_puppet
from .probe import Probe

# An error with which Bunraku says that it can't give Ruby's value.
DECLINING = re.compile(r"not supported|the limit of|64 bits")


def make_probes(arguments: argparse.Namespace) -> dict[str, Probe]:
    names = [module.name for module in pkgutil.iter_modules(kinds.__path__)]
    chosen = [name for name in names if re.fullmatch(arguments.kinds, name) and name[0] != "_"]
    if not chosen:
        sys.exit(f"no kind matches '{arguments.kinds}'; there are: {', '.join(names)}")
    probes = {}
    for name in chosen:
        make = importlib.import_module(f"{kinds.__name__}.{name}").make
        for number in arguments.only or range(1, arguments.count + 1):
            dice = Dice(arguments.seed, name, number)
            dice.name = f"{name}{number}"
            probes[f"{name} {number}"] = make(dice)
    return probes


def judge(puppet: Answer, ours: Answer) -> str:
    if puppet.is_error and ours.is_error:
        return "refused by both"
    if puppet == ours:
        return "same"
    if ours.is_error and DECLINING.search(ours.text):
        return "declined"
    return "different"


def show(probe: Probe, answers: dict[str, Answer]) -> None:
    print(f"  {probe.code}")
    for name, text in probe.files.items():
        print(f"  {name}: {text!r}")
    for name, answer in answers.items():
        print(f"  {name}: {'error: ' * answer.is_error}{answer.text}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-p", "--program", type=Path, default=RELEASE_BUILD)
    parser.add_argument("-k", "--kinds", default=".*", help="a regular expression for whole names")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each difference")
    parser.add_argument("--declined", action="store_true", help="show what Bunraku declines")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=500, help="probes of each kind")
    parser.add_argument("--only", type=int, nargs="+", metavar="N", help="just these probes")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if not arguments.program.is_file():
        sys.exit(f"{arguments.program} is not built")
    probes = make_probes(arguments)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(ask_puppet, probes)
        ours = ask_program(probes, arguments.program.resolve())
        puppet = asked.result()
    counts: Counter[str] = Counter()
    for label, probe in probes.items():
        verdict = judge(puppet[label], ours[label])
        counts[verdict] += 1
        if verdict == "different" or (verdict == "declined" and arguments.declined):
            print(f"{'FAIL' if verdict == 'different' else 'DECLINED'} {label}")
            if arguments.verbose:
                show(probe, {"Puppet": puppet[label], "Bunraku": ours[label]})
    print(
        f"seed {arguments.seed}: {counts['same'] + counts['refused by both']} of {len(probes)} "
        f"probes agree ({counts['refused by both']} of them refused by both), "
        f"{counts['declined']} are declined with an error, {counts['different']} differ"
    )
    return int(counts["different"] > 0)
