"""Holds Bunraku against Puppet 8 on a whole public site. README.md names the checkouts.

check         compare each node's catalog with Puppet's
time-puppet   Puppet's CPU time for each node, cold and warm
time-server   CPU for a catalog: Bunraku's server at its defaults, beside a warm Puppet
time-diff     CPU for a catalog in `bunraku diff`, from the checkout that --before names
"""

import argparse
import re
import shlex
import sys
import tempfile
from pathlib import Path

from ..lab import RELEASE_BUILD
from . import miraheze, ronin, timing, wikimedia
from .check import check
from .site import Site
from .workspace import Workspace


def describe(name: str, checkouts: list[Path]) -> Site:
    match name, checkouts:
        case "wikimedia", [code, private]:
            return wikimedia.describe(code, private)
        case "miraheze", [code]:
            return miraheze.describe(code)
        case "ronin", [code]:
            return ronin.describe(code)
    sys.exit("wikimedia needs two checkouts, and the others one")


def folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).resolve()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["check", "time-puppet", "time-server", "time-diff"])
    parser.add_argument("site", choices=["wikimedia", "miraheze", "ronin"])
    parser.add_argument("checkouts", nargs="+", type=folder)
    parser.add_argument("-p", "--program", type=Path, default=RELEASE_BUILD)
    parser.add_argument("-k", "--only", default="", help="a regular expression on a node's name")
    parser.add_argument("-o", "--into", type=Path, help="keep the layout, catalogs and logs here")
    parser.add_argument("-v", "--verbose", action="store_true")
    parser.add_argument("--before", type=folder, help="an older version of the first checkout")
    parser.add_argument(
        "--flags",
        type=shlex.split,
        default=[],
        help="more for the program, in check and time-diff: --flags=--profile",
    )
    arguments = parser.parse_args()
    if (arguments.action == "time-diff") != bool(arguments.before):
        parser.error("time-diff and --before go together")
    if arguments.action != "time-puppet" and not arguments.program.is_file():
        parser.error(f"{arguments.program} is not built")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    program = arguments.program.resolve()
    site = describe(arguments.site, arguments.checkouts)
    site.nodes = {
        node: facts for node, facts in site.nodes.items() if re.search(arguments.only, node)
    }
    if not site.nodes:
        sys.exit("no node matches")
    with tempfile.TemporaryDirectory() as temporary:
        root = (arguments.into or Path(temporary)).resolve()
        workspace = Workspace(site, list(arguments.checkouts), root)
        workspace.lay_out()
        match arguments.action:
            case "check":
                return check(workspace, program, arguments.flags, arguments.verbose)
            case "time-puppet":
                return timing.time_puppet(workspace)
            case "time-server":
                return timing.time_server(workspace, program)
            case _:
                before = describe(arguments.site, [arguments.before, *arguments.checkouts[1:]])
                workspace.checkouts.append(arguments.before)
                return timing.time_diff(workspace, program, before, arguments.flags)
