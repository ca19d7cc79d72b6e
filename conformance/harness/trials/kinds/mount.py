"""`mount`: lines of a table of the trial's own, and file systems in memory through /etc/fstab."""

from ..trial import Dice, Kind, Trial, resource
from ._lines import rarely, spaced, table, write

DEVICES = ("/dev/vdb1", "LABEL=my data", "files.example.test:/export")
OPTIONS = ("defaults", "ro,noatime", "gid=domain\\040users")


def escaped(text: str) -> str:
    return text.replace(" ", "\\040")


def line(dice: Dice, point: str) -> str:
    point = escaped(point) + dice.one_of("", "", "", "/")
    rest = dice.one_of("0 0", "0 2", "1  1", "0", "", "0 2 # added at install")
    device = escaped(dice.choice(DEVICES))
    return spaced(dice, device, point, dice.one_of("ext4", "xfs"), dice.choice(OPTIONS), rest)


def in_a_table(dice: Dice) -> Trial:
    points = [f"{dice.folder}/data", f"{dice.folder}/my share", f"{dice.folder}/data/inner"]
    path = f"{dice.folder}/fstab"
    lines = [line(dice, point) for point in [*dice.some_of(*points, points[0]), "/srv/other"]]
    lines += dice.some_of("proc /proc proc", "incomplete", "  # indented")
    setup = write(path, table(dice, lines, dice.one_of(*["\n"] * 7, "\r\n")))
    managed = dice.sample(points, dice.one_of(1, 1, 2))
    manifest = ""
    for point in managed:
        # In Puppet, an entry that can't be written fails all later ones of its file.
        given = 0.9 if len(managed) == 1 else 1
        attributes = {
            "ensure": dice.maybe(0.9, "defined", "present", "unmounted", "absent"),
            "device": dice.maybe(given, *DEVICES, list(DEVICES)),
            "fstype": rarely(dice, dice.maybe(given, "ext4", "xfs", ["nfs", "xfs"]), "", "a b"),
            "options": rarely(dice, dice.maybe(0.6, *OPTIONS, ["ro", "defaults"]), "ro, sync", ""),
            "dump": rarely(dice, dice.maybe(0.4, 0, 1, "0", "1"), 2, True),
            "pass": dice.maybe(0.4, 0, 2, "1", [1, 2]),
            "atboot": dice.flag(0.1),
            "blockdevice": dice.maybe(0.05, "-"),
            "remounts": rarely(dice, dice.maybe(0.2, True, False, "false"), "no"),
            "target": path,
        }
        manifest += resource("mount", point + dice.one_of("", "", "/"), attributes)
    return Trial(manifest, setup if dice.chance(0.9) else "")


def mounted(dice: Dice) -> Trial:
    point = f"{dice.folder}/{dice.one_of('data', 'data', 'my share')}"
    setup = f"mkdir '{point}'\n" if dice.chance(0.9) else ""
    if dice.chance(0.5):
        setup += f"echo 'tmpfs {escaped(point)} tmpfs size=1m 0 0' >>/etc/fstab\n"
    if dice.chance(0.5):
        setup += f"mount -t tmpfs -o size=1m tmpfs '{point}' && echo old >'{point}/old'\n"
    attributes = {
        "ensure": dice.maybe(0.9, "mounted", "mounted", "unmounted", "defined", "absent"),
        "device": "tmpfs",
        "fstype": "tmpfs",
        "options": dice.maybe(0.8, "size=1m", "size=2m,noexec", "size=2m", "no_such_option"),
        "remounts": dice.maybe(0.3, True, False),
    }
    manifest = resource("mount", point, attributes)
    if dice.chance(0.3):
        manifest = resource("file", f"{point}/new", {"content": "new"}) + manifest
    can_mount = setup.startswith("mkdir") and attributes["options"] != "no_such_option"
    if can_mount and dice.chance(0.2):
        manifest += f"notify {{ '{dice.name}': }} ~> Mount['{point}']\n"
    observe = (
        f"grep -hF ' {dice.folder}/' /proc/mounts; grep -F '{dice.folder}/' /etc/fstab | xargs"
    )
    return Trial(manifest, setup, observe)


def make(dice: Dice) -> Trial:
    return mounted(dice) if dice.chance(0.35) else in_a_table(dice)


KIND = Kind(make)
