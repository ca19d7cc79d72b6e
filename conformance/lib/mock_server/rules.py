"""The rules by which the mock misbehaves, and its list of what it was asked."""

from . import MOUNTS, STATE
from .routes import Request

Rule = dict[str, str]


def fits(rule: Rule, request: Request) -> bool:
    return (
        rule.get("times") != "0"
        and rule.get("port", request.port) == request.port
        and rule.get("in", request.environment) == request.environment
        and rule.get("path", "") in request.path
    )


def take_rule(request: Request) -> Rule:
    """Returns the first rule that fits, and moves its count and its list of environments on."""
    file = STATE / "rules"
    if not file.exists():
        return {}
    lines = [line for line in file.read_text().splitlines() if line]
    for number, line in enumerate(lines):
        kind, *words = line.split()
        rule = {key: value for key, _, value in (word.partition("=") for word in words)}
        if kind != request.kind or not fits(rule, request):
            continue
        later = dict(rule)
        if "times" in rule:
            later["times"] = str(int(rule["times"]) - 1)
        if "environment" in rule:
            first, *rest = rule["environment"].split(",")
            rule["environment"] = first
            later["environment"] = ",".join([*rest, first])
        lines[number] = " ".join([kind, *(f"{key}={value}" for key, value in later.items())])
        file.write_text("\n".join(lines) + "\n")
        return rule
    return {}


def note(request: Request) -> None:
    """Adds a request that decides a run's course. The requests of one plugin sync count once."""
    file = STATE / "asked"
    asked = file.read_text().split() if file.exists() else []
    place = "" if request.port == "8140" else f"@{request.port}"
    plugin_sync = f"plugins:{request.environment}{place}"
    if request.kind in ("node", "catalog", "report", "facts"):
        file.write_text(" ".join([*asked, f"{request.kind}:{request.environment}{place}"]))
    elif request.kind in MOUNTS and asked[-1:] != [plugin_sync]:
        file.write_text(" ".join([*asked, plugin_sync]))
