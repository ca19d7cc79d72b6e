"""The CPU time of a site's catalogs: in Puppet, in Bunraku's server, and in `diff`."""

import json
import shlex
import sys
from pathlib import Path
from statistics import mean

from ..compare import comparable
from ..lab import CONFORMANCE
from .site import Site
from .workspace import Compilation, Workspace

BEFORE = "/site/before"


def compile_all(workspace: Workspace, nodes: list[str], mode: str) -> list[Compilation]:
    compilations = workspace.ask_puppet(nodes, mode)
    for node, compilation in zip(nodes, compilations, strict=True):
        if error := compilation.result.get("error"):
            sys.exit(f"Puppet refuses {node}: {error}")
    return compilations


def warm_puppet(workspace: Workspace) -> list[Compilation]:
    """Each catalog from a process that has made it before."""
    nodes = list(workspace.site.nodes)
    return compile_all(workspace, nodes * 2, "warm")[len(nodes) :]


def time_puppet(workspace: Workspace) -> int:
    """Cold is a process's first catalog, without Ruby's start."""
    nodes = list(workspace.site.nodes)
    cold = compile_all(workspace, nodes, "cold")
    warm = warm_puppet(workspace)
    status = 0
    print(f"{'node':40} resources  cold CPU  warm CPU")
    for node, first, again in zip(nodes, cold, warm, strict=True):
        resources = len(first.result["resources"])
        print(f"{node:40} {resources:9} {first.cpu_seconds:9.2f} {again.cpu_seconds:9.2f}")
        if json.dumps(comparable(first.result)) != json.dumps(comparable(again.result)):
            print(f"UNSTEADY {node}: the cold and the warm catalog differ")
            status = 1
    cold_mean = mean(each.cpu_seconds for each in cold)
    warm_mean = mean(each.cpu_seconds for each in warm)
    print(f"{'mean':50} {cold_mean:9.2f} {warm_mean:9.2f}")
    return status


def time_server(workspace: Workspace, program: Path) -> int:
    """A warm Puppet, beside Bunraku's server at its default settings."""
    site = workspace.site
    theirs = mean(each.cpu_seconds for each in warm_puppet(workspace))
    settings = {"environmentpath": site.environmentpath} | site.settings
    command = ["python3", str(CONFORMANCE / "lib" / "time_server.py"), str(program)]
    command += [f"{name}={value}" for name, value in settings.items()]
    workspace.run_without_puppet(program, f"{shlex.join(command)} >out/seconds")
    ours = float((workspace.out / "seconds").read_text())
    ratio = theirs / ours
    print(f"puppet {theirs:.3f} s   bunraku {ours:.3f} s   {ratio:.1f} times, goal {site.goal}")
    return int(ratio < site.goal)


def time_diff(workspace: Workspace, program: Path, before: Site, flags: list[str]) -> int:
    """`diff` from another version of the site, with Ruby and all other children."""
    site = workspace.site
    for name, content in before.files.items():
        if name.startswith(f"{site.environment}/"):
            workspace.put(name.replace(site.environment, BEFORE), content)
    command = [
        *("/usr/bin/time", "--quiet", "-o", "out/seconds", "-f", "%e %U %S"),
        *(str(program), "diff", "--from", BEFORE, "--to", site.environment),
        *("--facts", "/site/facts"),
        *site.flags(),
        *flags,
    ]
    # 2 is the status of changes.
    script = f"{{ {shlex.join(command)} >out/diff.txt || [ $? = 2 ] || ! tail -20 out/diff.txt; }}"
    workspace.run_without_puppet(program, script)
    elapsed, user, system = map(float, (workspace.out / "seconds").read_text().split())
    per_catalog = (user + system) / (2 * len(site.nodes))
    print((workspace.out / "diff.txt").read_text().splitlines()[-1])
    print(f"{elapsed:.1f} s in all, {per_catalog:.3f} s of CPU for a catalog")
    return 0
