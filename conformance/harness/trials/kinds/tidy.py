"""`tidy`, over files of several ages and sizes."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import is_on

PATHS = ("a.log", "b.txt", ".c.log", "d/e.log", "d/f", "d/g/h.log", "i j.log")
PATTERNS: tuple[object, ...] = ("*.log", "*", ["*.txt", "f"], "[a-e].*", "d/*", "{a,b}.*", [], "d")


def make(dice: Dice) -> Trial:
    setup = "mkdir -p top/d/g top/empty; cd top\n"
    for path in dice.some_of(*PATHS):
        setup += f"head -c {dice.one_of(0, 10, 1024, 1100)} /dev/zero | tr '\\0' x >'{path}'\n"
        age = dice.one_of("-3 hours", "-3 days", "-3 weeks", "+3 days")
        setup += f"touch -m -d '{age}' '{path}'\n"
    setup += dice.one_of("", "", "ln -s d link.log\n", "ln -s nowhere broken.log\n")
    setup += dice.one_of("", "touch -m -d '-3 weeks' empty d/g\n")
    root = f"{dice.folder}/top"
    recurse = dice.maybe(0.9, True, True, "true", "inf", 1, "1", 2, 0, False)
    attributes: dict[str, object] = {
        "recurse": recurse,
        "matches": dice.maybe(0.5 if recurse else 0.05, *PATTERNS),
        "age": dice.maybe(0.5, "0", "1", "1d", "2w", "1h", "90m", "1week", "2D", "3600s", "0s"),
        "size": dice.maybe(0.3, "1", "1k", "1kb", "5b", "0", "1M", "1025B"),
        "rmdirs": dice.flag(0.2),
        "max_files": dice.maybe(0.1, 0, 5, 6, 100),
        "backup": dice.maybe(0.05, False, ".old"),
        "noop": dice.maybe(0.05, True),
    }
    # Looking at the machine reads each file, so its atime says nothing.
    attributes["type"] = "mtime" if attributes["age"] else dice.maybe(0.1, "atime", "ctime")
    if dice.chance(0.03):
        attributes.update([dice.one_of(("age", "30"), ("age", 1), ("size", "1x"), ("age", "1 d"))])
    title = root + dice.one_of(*[""] * 8, "/", "/a.log", "/missing", "/d")
    if dice.chance(0.2):
        attributes["path"] = title
        title = dice.name
    manifest = ""
    if dice.chance(0.2):
        manifest += resource("file", f"{root}/a.log", {"mode": "0600"})
    if relation := dice.maybe(0.3, "notify", "before", "require", "subscribe"):
        attributes[relation] = Code(f"Exec['{dice.name}']")
        command = f"/bin/ls {root} >>{dice.folder}/log; {dice.one_of('true', 'true', 'false')}"
        other = {"command": command, "refreshonly": relation == "notify"}
        manifest += resource("exec", dice.name, other)
    manifest = resource("tidy", title, attributes) + manifest
    listed = "removed only if all that is in it is" if is_on(attributes["rmdirs"]) else ""
    return Trial(manifest, setup, listed=listed)


KIND = Kind(make, batch=300)
