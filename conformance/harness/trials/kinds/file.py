"""One `file`: each value of `ensure`, with content or a source, over whatever was there."""

import hashlib

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import (
    ACCOUNTS,
    FOLDERS,
    KEPT,
    LINK_MODE,
    ONE_RUN,
    SETTLES,
    THINGS,
    is_on,
    permissions,
    sets_id,
    thing,
    write,
)

CONTENTS: tuple[object, ...] = (
    *("new\n", "new\n", "", "é\r\n", "absent", ["a", "new\n"]),
    *(Code("Sensitive('new')"), Code("Binary('/w==')")),
)
INVALID: tuple[tuple[str, object], ...] = (
    *(("mode", 644), ("mode", "0888"), ("mode", "000644"), ("mode", ""), ("content", 7)),
    *(("group", ""), ("ensure", ""), ("links", "ignore"), ("recurse", "inf"), ("type", "file")),
    *(("backup", "nowhere"), ("backup", 1), ("checksum", "crc"), ("source", "relative")),
    *(("source", "ftp://host/a"), ("force", "maybe"), ("selinux_ignore_defaults", "yes")),
    *(("checksum_value", "abc"), ("ignore", 3), ("max_files", -2), ("target", "")),
)


def source(dice: Dice, attributes: dict[str, object]) -> str:
    """Adds a source, and gives the bash that makes it."""
    if dice.chance(0.4):
        folder = f"/case/modules/m/files/{dice.name}"
        address = f"puppet:///modules/m/{dice.name}"
    else:
        folder = f"{dice.folder}/from"
        address = dice.one_of("", "", "file://", "file:") + folder
    name = dice.one_of("s", "s", "s", "a b", "é", "100%", "a+b")
    kind = dice.one_of(*["file"] * 9, "absent", *THINGS[1:-1])
    one = f"{address}/{name}"
    attributes["source"] = dice.one_of(one, one, one, [one], [f"{address}/no", one], f"{one}/", [])
    attributes["source_permissions"] = dice.maybe(0.3, "use", "use_when_creating", "ignore")
    attributes["checksum"] = dice.maybe(0.3, "md5", "sha1", "sha256lite", "sha512", "mtime")
    if attributes["checksum"] in (None, "md5") and dice.chance(0.2):
        digest = hashlib.new("md5" if attributes["checksum"] else "sha256", b"new\n")
        attributes["checksum_value"] = digest.hexdigest()
    script = f"mkdir -p {folder}\n" + thing(dice, f"{folder}/{name}", kind)
    return script + f"find {folder} -exec touch -h -d 2010-01-01 {{}} +\n"


def listed(attributes: dict[str, object], start: str, setup: str) -> str:
    is_followed = attributes["links"] == "follow"
    may_fail = attributes["validate_cmd"] or "checksum_value" in attributes
    if may_fail and start not in ("absent", "file"):
        return KEPT
    if attributes["owner"] == "stranger" and "ln -s" in setup:
        return KEPT
    if is_followed and start == "link to file" and attributes.keys() & {"content", "source"}:
        return LINK_MODE
    if attributes["mode"] and start in FOLDERS and attributes["ensure"] != "directory":
        return ONE_RUN if start == "link to folder" or is_on(attributes["force"]) else ""
    changes_hands = attributes["owner"] is not None or attributes["group"] is not None
    is_late = attributes["owner"] == "stranger" and sets_id(attributes["mode"])
    if changes_hands and attributes["mode"] and ("chmod 2755" in setup or is_late):
        return ONE_RUN if sets_id(attributes["mode"]) else "clears set-id bits"
    if attributes["owner"] == 4242 and "ln -s" in setup:
        return SETTLES
    return ""


def make(dice: Dice) -> Trial:
    name = dice.one_of("f", "f", "f", "a b", "é")
    start = dice.one_of(*["absent"] * 4, *["file"] * 5, *THINGS)
    setup = dice.one_of(*[""] * 8, "chgrp crew .; chmod g+s .\n", "chown ann .\n")
    setup += thing(dice, name, start)
    ensures: tuple[object, ...] = ("file", "file", "present", "present", "directory", "absent")
    attributes = permissions(dice) | {
        "ensure": dice.maybe(0.8, *ensures, *ensures, False, "false", ["file", "directory"]),
        "force": dice.flag(0.35),
        "replace": dice.flag(0.2),
        "links": dice.maybe(0.2, "follow", "manage"),
        "backup": dice.maybe(0.25, False, "false", True, ".old", [".a", ".b"], "puppet", dice.name),
        "show_diff": dice.flag(0.05),
        "validate_cmd": dice.maybe(0.08, "/bin/grep -q new %", "/bin/false", "test -s '%' && true"),
        "seltype": dice.maybe(0.03, "etc_t"),
        "provider": dice.maybe(0.02, "posix"),
    }
    if name == "a b" and "grep" in str(attributes["validate_cmd"]):
        attributes["validate_cmd"] = '/bin/grep -q new "%"'
    if dice.chance(0.08):
        attributes[dice.one_of("owner", "group")] = dice.one_of("stranger", 4242)
    match dice.one_of("content", "content", "source", "source", "neither"):
        case "content":
            attributes["content"] = dice.choice(CONTENTS)
            attributes["checksum"] = dice.maybe(0.15, "md5", "sha1", "md5lite", "sha224", "sha384")
        case "source":
            setup += source(dice, attributes)
    if start == "file" and dice.chance(0.5):
        setup += f"touch -d 2001-01-01 '{name}'\n"
    if dice.chance(0.05):
        setup += write(f"{name}.old", "older\n")
    if dice.chance(0.02):
        attributes.update([dice.choice(INVALID)])
    path = dice.folder + dice.one_of(*["/"] * 16, "//", "/./", "/x/../", "/missing/") + name
    title = path + dice.one_of(*[""] * 9, "/")
    if dice.chance(0.15):
        attributes[dice.one_of("path", "name")] = title
        title = dice.name
    manifest = resource("file", title, attributes)
    if attributes["backup"] == dice.name:
        bucket = {"path": f"{dice.folder}/bucket", "server": dice.maybe(0.2, "unused.test")}
        manifest += resource("filebucket", dice.name, bucket)
    return Trial(manifest, setup, listed=listed(attributes, start, setup))


KIND = Kind(make, prepare=ACCOUNTS)
