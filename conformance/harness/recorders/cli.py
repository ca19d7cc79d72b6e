"""Makes the crates' recorded answers and digests again.

functions   rewrite Puppet's answers in crates/functions/src/cases
templates   rewrite Ruby's results in crates/erb/src/rendered.jsonl
interfaces  add to crates/ruby/interfaces.txt what the modules use of Puppet and Facter
twins       hold twins against the modules' Ruby, and list the new digests where they agree
digests     compare the digests of function, type and fact twins with releases of modules

Except for `twins`, Debian's modules count among the releases. `git diff` shows what was rewritten.
"""

import argparse
from pathlib import Path

from ..lab import debian_modules
from . import digests, functions, interfaces, templates, twins
from .releases import find_releases


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "what", choices=["functions", "templates", "interfaces", "twins", "digests"]
    )
    parser.add_argument("folders", nargs="*", type=Path, help="modules, or folders of them")
    parser.add_argument("--all", action="store_true", help="for twins: those of listed files too")
    arguments = parser.parse_intermixed_args()
    if arguments.what == "templates":
        templates.record()
        return 0
    if arguments.what == "twins":
        return twins.record(find_releases(arguments.folders), only_new=not arguments.all)
    releases = find_releases([*arguments.folders, debian_modules()])
    if arguments.what == "digests":
        return digests.compare(releases)
    recorder = interfaces if arguments.what == "interfaces" else functions
    recorder.record(releases)
    return 0
