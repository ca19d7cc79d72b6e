"""Holds Bunraku against Puppet 8 on the same inputs. README.md describes the case files.

check    compare a program with Puppet's recorded results
show     print what Puppet gives
unpack   write the cases' files, and print the arguments that compile them
record   ask Puppet, and keep its results
verify   ask Puppet again, and compare with what is kept
"""

import argparse
import os
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import catalogs, records, scenarios
from .cases import Case, find_cases
from .compare import difference, pretty, print_fault
from .lab import RELEASE_BUILD


def check(cases: list[Case], program: Path, verbose: bool) -> int:
    if not program.is_file():
        sys.exit(f"{program} is not built")
    records.fill_cache(cases)

    def fault_of(case: Case) -> str:
        check_one = scenarios.check if case.is_scenario else catalogs.check
        return check_one(case, records.expected(case), program.resolve())

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        faults = list(pool.map(fault_of, cases))
    for case, fault in zip(cases, faults, strict=True):
        if fault:
            print_fault(case.label, fault, verbose)
    passed = faults.count("")
    print(f"{passed} of {len(cases)} cases pass")
    return int(passed < len(cases))


def verify(cases: list[Case]) -> int:
    """A case is sound only if Puppet gives the recorded result again."""
    records.fill_cache(cases)
    steady = 0
    for case, result in records.ask_puppet(cases):
        if diff := difference(pretty(records.expected(case)), pretty(result)):
            print(f"UNSTEADY {case.label}\n{diff}")
        else:
            steady += 1
    print(f"{steady} of {len(cases)} cases are steady")
    return int(steady < len(cases))


def show(cases: list[Case]) -> None:
    records.fill_cache(cases)
    for case in cases:
        print(f"=== {case.label}", *pretty(records.expected(case)), sep="\n")


def unpack(cases: list[Case], into: Path) -> None:
    for case in cases:
        root = (into / case.label).resolve()
        if case.is_scenario:
            case.write_files(root)
        else:
            print(shlex.join(catalogs.unpack(case, root)))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["check", "show", "unpack", "record", "verify"])
    parser.add_argument("suites", nargs="+", type=Path, help="case files, or folders of them")
    parser.add_argument("-p", "--program", type=Path, default=RELEASE_BUILD)
    parser.add_argument("-k", "--only", default="", help="a regular expression on suite/case")
    parser.add_argument("-o", "--into", type=Path, default=Path(), help="where unpack writes")
    parser.add_argument("-v", "--verbose", action="store_true")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    cases = find_cases(arguments.suites, arguments.only)
    if arguments.action in ("record", "verify"):
        # Puppet has no say in a case that states its own result.
        cases = [case for case in cases if "expected" not in case.files]
    if not cases:
        sys.exit("no case matches")
    match arguments.action:
        case "check":
            return check(cases, arguments.program, arguments.verbose)
        case "verify":
            return verify(cases)
        case "record":
            records.record(cases, arguments.verbose)
        case "show":
            show(cases)
        case "unpack":
            unpack(cases, arguments.into)
    return 0
