"""What Puppet gave for each case.

A result is kept beside its suite, in `SUITE.json`. Catalogs of Debian's modules hold other
people's text, so they are made on demand and kept in the lab's cache instead.
"""

import json
import sys
from functools import cache
from pathlib import Path

from . import catalogs, scenarios
from .cases import Case, Json, read_suite
from .lab import cached_catalog


def cache_file(case: Case) -> Path | None:
    if case.is_scenario or not case.needs_modules:
        return None
    return cached_catalog([case.options, case.files, case.facts()])


@cache
def recorded(suite: Path) -> dict[str, Json]:
    path = Path(f"{suite}.json")
    results: dict[str, Json] = json.loads(path.read_text()) if path.exists() else {}
    return results


def expected(case: Case) -> Json:
    if "expected" in case.files:
        return {"output": case.files["expected"].splitlines()}
    if path := cache_file(case):
        result: Json = json.loads(path.read_text())
        return result
    if case.name not in recorded(case.suite):
        sys.exit(f"{case.label} has no recorded result: use `conformance/run record`")
    return recorded(case.suite)[case.name]


def ask_puppet(cases: list[Case], verbose: bool = False) -> list[tuple[Case, Json]]:
    results: list[tuple[Case, Json]] = []
    if catalog_cases := [case for case in cases if not case.is_scenario]:
        results += zip(catalog_cases, catalogs.ask_puppet(catalog_cases), strict=True)
    results += [(case, scenarios.ask_puppet(case, verbose)) for case in cases if case.is_scenario]
    return results


def record(cases: list[Case], verbose: bool = False) -> None:
    by_suite: dict[Path, dict[str, Json]] = {}
    for case, result in ask_puppet(cases, verbose):
        if ("error" in result) != ("fails" in case.options):
            surprise = result.get("error", "compiles, though it is marked to fail")
            print(f"{case.label}: {surprise}", file=sys.stderr)
        if path := cache_file(case):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(result))
        else:
            by_suite.setdefault(case.suite, {})[case.name] = result
    for suite, results in by_suite.items():
        write_suite(suite, recorded(suite) | results)
    recorded.cache_clear()


def write_suite(suite: Path, results: dict[str, Json]) -> None:
    """One line for each case, in the suite's order, so that a diff shows which cases changed."""
    lines = [
        f"{json.dumps(case.name)}: {json.dumps(results[case.name], ensure_ascii=False)}"
        for case in read_suite(suite)
        if case.name in results
    ]
    Path(f"{suite}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def fill_cache(cases: list[Case]) -> None:
    missing = [case for case in cases if (path := cache_file(case)) and not path.exists()]
    if missing:
        print(f"compiling {len(missing)} catalogs with Puppet, once", file=sys.stderr)
        record(missing)
