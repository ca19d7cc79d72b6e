"""Scenarios: running a case's script on a throwaway machine, with Puppet or with Bunraku."""

import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .cases import Case, Json
from .compare import difference
from .lab import CONFORMANCE, Machine, debian_modules

TIME_LIMIT = 600
LINK_NAMES = ("bunraku", "puppet", "facter", "bolt", "r10k", "eyaml")


def machine_for(case: Case, program: Path | None) -> Machine:
    machine = Machine(
        image=case.options.get("image", "agent"),
        boot="boot" in case.options,
        readable=[CONFORMANCE],
    )
    if case.needs_modules:
        machine.readable.append(debian_modules())
    if "repository" in case.options:
        machine.readable.append(CONFORMANCE.parent)
    if program:
        machine.readable.append(program.parent)
        machine.remove_puppet = machine.image in ("agent", "rpm") or case.suite.suffix == ".applied"
    elif machine.image == "bare":
        machine.image = "agent"
    return machine


def script_for(case: Case, program: Path | None, files: Path) -> str:
    """Prepares the machine, and then runs the case's own script in the same shell."""
    lines = [
        f"export UNDER_TEST={'bunraku' if program else 'reference'}",
        f"export CONFORMANCE={shlex.quote(str(CONFORMANCE))}",
    ]
    if case.needs_modules:
        lines.append(f"export MODULES={shlex.quote(str(debian_modules()))}")
    if program:
        lines += [f"ln -s {shlex.quote(str(program))} /usr/local/bin/{name}" for name in LINK_NAMES]
        if program.is_relative_to("/root"):
            # Some scenarios run the program as another user.
            lines.append("chmod o+x /root")
    lines += [
        f"cp -r {shlex.quote(str(files))} /case",
        "chmod 755 /case",
        "cd /case",
        'for lib in "$CONFORMANCE"/lib/*.sh; do . "$lib"; done',
        ". ./script",
    ]
    return "; ".join(lines)


def run(
    case: Case, program: Path | None, modules: Sequence[Path] = ()
) -> subprocess.CompletedProcess[str]:
    """Without a program, the script gets the real Puppet. `modules` join the case's own."""
    with tempfile.TemporaryDirectory() as temporary:
        files = Path(temporary)
        case.write_files(files)
        (files / "expected").unlink(missing_ok=True)
        for module in modules:
            (files / "modules").mkdir(exist_ok=True)
            (files / "modules" / module.name).symlink_to(module)
        machine = machine_for(case, program)
        machine.readable += [files, *modules]
        script = script_for(case, program, files)
        return machine.capture(["timeout", "-k5", str(TIME_LIMIT), "bash", "-c", script])


def ask_puppet(case: Case, verbose: bool) -> Json:
    done = run(case, None)
    if verbose:
        print(f"=== {case.label}\n{done.stdout}--- stderr\n{done.stderr}")
    return {"output": done.stdout.splitlines()}


def check(case: Case, expected: Json, program: Path) -> str:
    """Returns how the program differs from Puppet on this case, or nothing."""
    done = run(case, program)
    diff = difference(expected["output"], done.stdout.splitlines())
    return f"{diff}\n--- stderr\n{done.stderr}" if diff else ""
