"""Makes the crates' recorded answers and digests again.

functions   rewrite Puppet's answers in crates/functions/src/cases
templates   rewrite Ruby's results in crates/erb/src/rendered.jsonl
interfaces  add to crates/ruby/interfaces.txt what the modules use of Puppet and Facter
digests     compare the digests of function, type and fact twins with releases of modules

Debian's modules always count among the releases. `git diff` shows what was rewritten.
"""

import argparse
from pathlib import Path

from ..lab import debian_modules
from . import digests, functions, interfaces, templates
from .releases import find_releases


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("what", choices=["functions", "templates", "interfaces", "digests"])
    parser.add_argument("folders", nargs="*", type=Path, help="modules, or folders of them")
    arguments = parser.parse_args()
    if arguments.what == "templates":
        templates.record()
        return 0
    releases = find_releases([*arguments.folders, debian_modules()])
    if arguments.what == "digests":
        return digests.compare(releases)
    recorder = interfaces if arguments.what == "interfaces" else functions
    recorder.record(releases)
    return 0
