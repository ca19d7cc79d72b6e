"""A `file` that is a link, in each way of saying so."""

from ..trial import Dice, Kind, Trial, resource
from ._files import (
    ACCOUNTS,
    KEPT,
    SETTLES,
    THINGS,
    permissions,
    thing,
)


def make(dice: Dice) -> Trial:
    start = dice.one_of("absent", "absent", "absent", *THINGS, *THINGS[3:6])
    setup = dice.one_of("", "", "", "chown ann .\n", "chmod 1777 .\n", "chmod 2777 .\n")
    setup += thing(dice, "l", start)
    setup += thing(dice, "to", dice.one_of("file", "full folder", "absent"))
    target = dice.one_of(f"{dice.folder}/to", f"{dice.folder}/to", "to", "l.real", "./to/", "a b")
    ensure = dice.one_of(*["link"] * 14, None, None, "symlink", "absent", "absent", target, target)
    if dice.chance(0.06):
        ensure = dice.one_of("present", "present", "file", "directory")
    attributes = permissions(dice, 0.3) | {
        "ensure": ensure,
        "target": None if ensure == target else dice.one_of(*[target] * 9, [target, "l.real"]),
        "force": dice.flag(0.4),
        "replace": dice.flag(0.2),
        "links": dice.maybe(0.1, "follow", "manage", "manage"),
        "backup": dice.maybe(0.15, False, True, ".old", "puppet"),
        "recurse": dice.maybe(0.1, True, False),
    }
    listed = ""
    if dice.chance(0.03):
        attributes |= dice.one_of({"target": None}, {"owner": "stranger"})
        listed = KEPT if start != "absent" else ""
    if ensure in ("file", "directory") or attributes["links"] == "follow":
        listed = SETTLES
    manifest = resource("file", f"{dice.folder}/l", attributes)
    if dice.chance(0.15):
        manifest += resource("file", f"{dice.folder}/to", {"ensure": "present"})
    return Trial(manifest, setup, listed=listed)


KIND = Kind(make, prepare=ACCOUNTS)
