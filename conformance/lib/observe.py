"""What common.sh prints about a machine. It needs nothing but Python's own library.

observe.py json           the YAML on stdin, as JSON
observe.py events [-v]    the events of the report on stdin
observe.py tree PATH...   each path, and all that is below it
"""

import grp
import json
import os
import pwd
import re
import stat
import sys
from typing import Any

import small_yaml

BUILT_IN = re.compile(
    r"Filebucket\[puppet\]|Schedule\[(puppet|hourly|daily|weekly|monthly|never)\]"
)


def read_yaml() -> Any:
    return small_yaml.load(sys.stdin.buffer.read().decode(errors="replace"))


def describe_event(event: dict[str, Any], with_values: bool) -> str:
    text = f"{event.get('property') or '-'} {event['status']}"
    if with_values and event.get("property"):
        text += f" {json.dumps(event['previous_value'])} -> {json.dumps(event['desired_value'])}"
    return text


def print_events(with_values: bool) -> None:
    for name, status in sorted(read_yaml()["resource_statuses"].items()):
        if BUILT_IN.fullmatch(name):
            continue
        flags = ("skipped", "failed", "failed_to_restart")
        parts = [f"({flag})" for flag in flags if status.get(flag)]
        parts += [describe_event(event, with_values) for event in status["events"]]
        if parts:
            print(f"  {name}: {', '.join(sorted(parts))}")


def ownership(info: os.stat_result) -> str:
    users = (entry.pw_name for entry in pwd.getpwall() if entry.pw_uid == info.st_uid)
    groups = (entry.gr_name for entry in grp.getgrall() if entry.gr_gid == info.st_gid)
    return f"{next(users, info.st_uid)}:{next(groups, info.st_gid)}"


def print_tree(path: str) -> None:
    if not os.path.lexists(path):
        print(f"  {path} absent")
        return
    info = os.lstat(path)
    access = f"{stat.S_IMODE(info.st_mode):04o} {ownership(info)}"
    if stat.S_ISLNK(info.st_mode):
        print(f"  {path} -> {os.readlink(path)} {ownership(info)}")
    elif stat.S_ISDIR(info.st_mode):
        print(f"  {path}/ {access}")
        for name in sorted(os.listdir(path)):
            print_tree(os.path.join(path, name))
    elif stat.S_ISREG(info.st_mode):
        with open(path, "rb") as file:
            quoted = repr(file.read()).removeprefix("b")
        print(f"  {path} {access} {quoted}")
    else:
        print(f"  {path} {access} special")


def main() -> None:
    action, *arguments = sys.argv[1:]
    if action == "json":
        print(json.dumps(read_yaml()))
    elif action == "events":
        print_events(with_values="-v" in arguments)
    else:
        for path in arguments:
            print_tree(path)


if __name__ == "__main__":
    main()
