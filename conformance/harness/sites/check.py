"""Compares Bunraku's catalog of each node with Puppet's."""

import hashlib
import json
import os
import shlex
import sys
from pathlib import Path

from ..cases import Json
from ..compare import comparable, pretty, print_fault
from ..lab import cached_catalog, capture
from .workspace import Workspace

TIME_LIMIT = 120


def code_digest(workspace: Workspace) -> str:
    """Changes with anything that the catalogs are made from, other than the nodes' facts."""
    digest = hashlib.sha256(repr(workspace.site.flags()).encode())
    for name, content in sorted(workspace.site.files.items()):
        digest.update(name.encode())
        if not isinstance(content, Path):
            digest.update(repr(content).encode())
            continue
        for path in [content, *sorted(content.rglob("*"))]:
            if path.is_file() and ".git" not in path.parts:
                digest.update(bytes(path.relative_to(content)) + b"\0" + path.read_bytes())
    return digest.hexdigest()


def puppet_catalogs(workspace: Workspace) -> dict[str, Json]:
    """From the cache. One process compiles those that are missing, as on a server."""
    code = code_digest(workspace)
    cached = {node: cached_catalog([code, facts]) for node, facts in workspace.site.nodes.items()}
    if missing := [node for node, path in cached.items() if not path.exists()]:
        print(f"compiling {len(missing)} catalogs with Puppet, once", file=sys.stderr)
        for node, compiled in zip(missing, workspace.ask_puppet(missing, "warm"), strict=True):
            if error := compiled.result.get("error"):
                sys.exit(f"Puppet refuses {node}. Are the checkouts at the right commits?\n{error}")
            cached[node].parent.mkdir(parents=True, exist_ok=True)
            cached[node].write_text(json.dumps(comparable(compiled.result)))
    return {node: json.loads(path.read_text()) for node, path in cached.items()}


def ask_program(workspace: Workspace, program: Path, flags: list[str]) -> None:
    """Leaves each node's stdout, stderr and exit status in `out/`."""
    for node in workspace.site.nodes:
        command = shlex.join([str(program), *workspace.site.compile_arguments(node), *flags])
        (workspace.out / f"{node}.sh").write_text(
            f"timeout -k5 {TIME_LIMIT} {command} >out/{node}.json 2>out/{node}.err\n"
            f"echo $? >out/{node}.status\n"
        )
    scripts = shlex.join(f"out/{node}.sh" for node in workspace.site.nodes)
    workspace.run_without_puppet(program, f"echo {scripts} | xargs -n1 -P{os.cpu_count()} sh")


def fault_of(expected: Json, stem: Path) -> str:
    """Returns how the program differs from Puppet on one node, or nothing."""
    if status := int(Path(f"{stem}.status").read_text()):
        errors = Path(f"{stem}.err").read_text(errors="replace")
        without_warnings = errors[max(errors.find("Error"), 0) :]
        return f"exit status {status}: {without_warnings.strip()}"
    actual = comparable(json.loads(Path(f"{stem}.json").read_text(errors="replace")))
    # These catalogs run to tens of thousands of lines, which is too slow for difflib.
    for suffix, catalog in (("expected", expected), ("actual", actual)):
        Path(f"{stem}.{suffix}").write_text("\n".join(pretty(catalog)) + "\n", errors="replace")
    done = capture(["diff", "-U2", "-F", '^   "title"', f"{stem}.expected", f"{stem}.actual"])
    if done.returncode == 0:
        return ""
    places = done.stdout.count("\n@@")
    return f"the catalogs differ in {places} places\n{done.stdout}{done.stderr}"


def check(workspace: Workspace, program: Path, flags: list[str], verbose: bool) -> int:
    catalogs = puppet_catalogs(workspace)
    ask_program(workspace, program, flags)
    agreeing = 0
    for node, expected in catalogs.items():
        if fault := fault_of(expected, workspace.out / node):
            print_fault(node, fault, verbose)
        else:
            agreeing += 1
    print(f"{agreeing} of {len(catalogs)} nodes agree with Puppet")
    return int(agreeing < len(catalogs))
