"""Loads every plugin of some modules with Puppet and with Bunraku, and compares their facts.

With --apply, applies their types and providers with both instead, by the cases in forge/.
Each FOLDER is a modulepath. Its code runs only on lab machines, which have no network.
"""

import argparse
import hashlib
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from . import forge
from .cases import Json
from .lab import CACHE, LAB, RELEASE_BUILD, Machine

# Facts of published modules that cannot be the same, and why.
UNLIKE = {
    "puppet_agent_pid": "it is the number of a process",
    "puppet_ruby_dir": "it is the folder of Puppet's own source",
    "puppet_settings": "Bunraku has more settings, and a few with values of its own",
    "puppet_sslpaths": "Puppet makes its folders at the start, and Bunraku at need",
    "simplib__mountpoints": "the lab's Facter lacks the gem that it needs for mountpoints",
}


def survey(folders: list[Path], program: Path | None, is_plain: bool = False) -> Json:
    """`is_plain` leaves the modules out, which gives the core facts alone."""
    machine = Machine("spec", readable=[LAB, *folders])
    if program:
        machine.readable.append(program.parent)
        machine.remove_puppet = True
    modulepath = ":".join(map(str, [LAB] if is_plain else [LAB, *folders]))
    with tempfile.TemporaryDirectory() as temporary:
        machine.writable.append(Path(temporary))
        output = Path(temporary, "survey.json")
        command = ["env", "BUNRAKU_NO_CLOUD_FACTS=1", str(program or "puppet"), "apply"]
        command += ["--modulepath", modulepath, "--confdir=/tmp/etc", "--vardir=/tmp/var"]
        done = machine.capture([*command, "-e", f"survey::plugins('{output}', $facts)"])
        if not output.exists():
            sys.exit(
                f"{program or 'Puppet'} did not get through the modules:\n{done.stderr[-3000:]}"
            )
        result: Json = json.loads(output.read_text())
        return result


def puppet_survey(folders: list[Path]) -> Json:
    """Without core facts. It is kept, named by the files that it is made from."""
    files = sorted(file for folder in [LAB, *folders] for file in folder.glob("*/lib/**/*.rb"))
    names = json.dumps([(str(file), file.stat().st_mtime) for file in files])
    kept = CACHE / "surveys" / f"{hashlib.sha256(names.encode()).hexdigest()}.json"
    if not kept.exists():
        result = survey(folders, None)
        core = survey(folders, None, is_plain=True)["facts"]
        result["facts"] = {name: fact for name, fact in result["facts"].items() if name not in core}
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(result))
    answer: Json = json.loads(kept.read_text())
    return answer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-p", "--program", type=Path, default=RELEASE_BUILD)
    parser.add_argument("--apply", action="store_true")
    parser.add_argument("-k", dest="pattern", default="", help="only the cases that match")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the differences")
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    folders = [folder.resolve() for folder in arguments.folders]
    if arguments.apply:
        program = arguments.program.resolve()
        return forge.check(folders, program, arguments.pattern, arguments.verbose)
    puppet = puppet_survey(folders)
    ours = survey(folders, arguments.program.resolve())
    counts: Counter[str] = Counter()
    loading = [name for name, outcome in puppet["plugins"].items() if outcome == "loads"]
    for name in loading:
        if ours["plugins"][name] == "loads":
            counts["plugins"] += 1
        else:
            print(f"FAIL {name}: {ours['plugins'][name]}")
    for name, fact in puppet["facts"].items():
        if ours["facts"].get(name) == fact:
            counts["facts"] += 1
        elif name in UNLIKE:
            counts["unlike"] += 1
            print(f"the fact {name} differs: {UNLIKE[name]}")
        else:
            print(f"FAIL fact {name}: {ours['facts'].get(name)!r:.200}, not {fact!r:.200}")
    print(
        f"{counts['plugins']} of {len(loading)} plugins that load in Puppet load, "
        f"and {counts['facts']} of {len(puppet['facts'])} facts agree"
    )
    return int(counts.total() < len(loading) + len(puppet["facts"]))
