"""What counts in a catalog, and how a difference is shown.

`crates/bunraku/tests/cli/conformance` compares in the same way, so change both together.
"""

import difflib
import json

from .cases import Json

RESOURCE_KEYS = ("type", "title", "kind", "exported", "file", "line")


def comparable(catalog: Json) -> Json:
    """The parts of a catalog that have a meaning. Order counts for resources and inside values."""
    return {
        "classes": sorted(catalog["classes"]),
        "tags": " ".join(sorted(catalog["tags"])),
        "resources": [comparable_resource(resource) for resource in catalog["resources"]],
        "edges": sorted(f"{edge['source']} > {edge['target']}" for edge in catalog["edges"]),
    }


def comparable_resource(resource: Json) -> Json:
    kept = {key: resource[key] for key in RESOURCE_KEYS if resource.get(key)}
    kept["tags"] = " ".join(sorted(resource["tags"]))
    kept["parameters"] = dict(sorted(resource.get("parameters", {}).items()))
    if sensitive := resource.get("sensitive_parameters"):
        kept["sensitive"] = sorted(sensitive)
    return kept


def pretty(value: Json) -> list[str]:
    return json.dumps(value, indent=1, ensure_ascii=False).splitlines()


def difference(expected: list[str], actual: list[str]) -> str:
    """A diff, which is empty if the lines are equal."""
    return "\n".join(difflib.unified_diff(expected, actual, "expected", "actual", lineterm="", n=2))


def print_fault(label: str, fault: str, verbose: bool) -> None:
    if verbose:
        print(f"FAIL {label}\n{fault}\n")
    else:
        print(f"FAIL {label}: {fault.splitlines()[0][:160]}")
