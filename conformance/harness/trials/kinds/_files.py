"""What the kinds of `file` and its kin share: accounts, starting states and common attributes."""

import shlex

from ..trial import Dice

ACCOUNTS = """
groupadd -g 2001 ann; groupadd -g 2002 crew; useradd -u 2001 -g ann -G crew ann
useradd -u 2003 -g crew bob
"""

# Phrases of docs/differences.md.
ONE_RUN = "one run does what takes Puppet two"
SETTLES = "settles where Puppet changes or fails in every run"
KEPT = "Nothing is removed until its successor is ready"
LINK_MODE = "does not pass its mode on"

THINGS = ("file", "folder", "full folder", "link to file", "link to folder", "broken link", "fifo")
FOLDERS = ("folder", "full folder", "link to folder")
MODES = ("0644", "644", "0600", "0755", "750", "0", "0444", "00640", "1777", "2775", "4755", "0660")
SYMBOLIC_MODES = (
    *("u=rw,go=r", "a+x", "go-rwx", "ug=rw,o=", "+r", "g=u", "a+X", "g+s", "u+s", "+t", "o-t"),
    *("u=rwx,g=rxs,o=", "=r", "ug-s", "u+rw-x", "go=", "a+s", "u=rwx", "o=g"),
)


def write(path: str, text: str | bytes) -> str:
    """Bash that writes a file."""
    content = text.encode() if isinstance(text, str) else text
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte != 92 else f"\\x{byte:02x}" for byte in content
    )
    return f"printf %b {shlex.quote(escaped)} >{shlex.quote(path)}\n"


def disturb(dice: Dice, path: str) -> str:
    """Bash that may give a file or folder another owner and mode."""
    script = ""
    if owner := dice.maybe(0.35, "ann:ann", "ann:crew", "root:crew", "bob:root", "4242:4242"):
        script += f"chown {owner} {shlex.quote(path)}\n"
    if mode := dice.maybe(0.5, "600", "640", "755", "777", "444", "700", "2755", "1777"):
        script += f"chmod {mode} {shlex.quote(path)}\n"
    return script


def thing(dice: Dice, path: str, kind: str) -> str:
    """Bash that makes one of `THINGS`, or nothing. A link leads to its own name with `.real`."""
    quoted = shlex.quote(path)
    match kind:
        case "file":
            text = dice.one_of("old\n", "new\n", "", "é\r\n")
            return write(path, text) + disturb(dice, path)
        case "folder":
            return f"mkdir {quoted}\n" + disturb(dice, path)
        case "full folder":
            return thing(dice, path, "folder") + write(f"{path}/inner", "inner\n")
        case "fifo":
            return f"mkfifo {quoted}\n"
        case "absent":
            return ""
    real = {"link to file": "file", "link to folder": "full folder"}.get(kind, "absent")
    name = shlex.quote(path.rsplit("/", maxsplit=1)[-1])
    return thing(dice, f"{path}.real", real) + f"ln -s {name}.real {quoted}\n"


def permissions(dice: Dice, probability: float = 0.35) -> dict[str, object]:
    owners: tuple[object, ...] = ("root", "ann", "bob", 0, "2001", 2003, ["bob", "ann", "root"])
    groups: tuple[object, ...] = ("root", "crew", "ann", 0, "2002", 4343, ["crew", "root"])
    modes: tuple[object, ...] = (*MODES, *MODES, *SYMBOLIC_MODES, ["0600", "0644"])
    return {
        "owner": dice.maybe(probability, *owners),
        "group": dice.maybe(probability, *groups),
        "mode": dice.maybe(probability + 0.1, *modes),
    }


def is_on(value: object) -> bool:
    return value in (True, "true", "yes")


def is_off(value: object) -> bool:
    return value in (False, "false", "no")


def sets_id(mode: object) -> bool:
    return isinstance(mode, str) and (mode in ("2775", "4755") or "s" in mode)
