"""A `file` that recurses: over what is there, from sources, and around declared files."""

import re

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import ACCOUNTS, LINK_MODE, ONE_RUN, SETTLES, disturb, is_on, thing

# A folder that its owner may not search.
CLOSED_FOLDER = re.compile(r"mkdir -p '(.*)'\n(?:chown.*\n)?chmod 6.. \1\n")
NAMES = ("a", "b.conf", ".hidden", "c d", "sub", "x.bak")
IGNORED: tuple[object, ...] = (
    *("*.bak", ".*", "*", "sub", "[ab]*", "?", ["a", "*.conf"], "{a,sub}", "[^a]*", "c\\ d"),
    *("sub/a", [], False),
)


def tree(dice: Dice, root: str, kinds: dict[str, set[str]], below: str = "") -> str:
    """Bash that makes a tree. `kinds` gathers what each path is, in any of the trees."""
    script = f"mkdir -p '{root}{below}'\n" + disturb(dice, root + below)
    for name in dice.some_of(*NAMES)[:4]:
        usual = "folder" if name == "sub" else "file"
        kind = dice.one_of(*[usual] * 20, "file", "folder", "link to file", "broken link")
        path = f"{below}/{name}"
        kinds.setdefault(path, set()).add(kind)
        if kind == "folder" and below.count("/") < 2:
            script += tree(dice, root, kinds, path)
        else:
            script += thing(dice, root + path, kind)
    return script


def listed(attributes: dict[str, object], kinds: dict[str, set[str]], setup: str) -> str:
    if attributes["links"] == "follow":
        if any("broken link" in seen for seen in kinds.values()):
            return SETTLES
        if any("link to file" in seen for seen in kinds.values()):
            return LINK_MODE
    copies_link = any(
        kind.endswith(("link", "to file")) for seen in kinds.values() for kind in seen
    )
    is_closed = attributes["mode"] == "u=rw,go=r" or CLOSED_FOLDER.search(setup)
    if (copies_link or "target" in attributes) and attributes["owner"] and is_closed:
        return "may write to its folder but not search it"
    sets_mode = attributes["mode"] or attributes["source_permissions"] == "use"
    replaces_folder = any("folder" in seen and len(seen) > 1 for seen in kinds.values())
    if sets_mode and replaces_folder and is_on(attributes["force"]):
        return ONE_RUN
    return ""


def make(dice: Dice) -> Trial:
    root = f"{dice.folder}/d"
    kinds: dict[str, set[str]] = {}
    setup = tree(dice, root, kinds) if dice.chance(0.8) else ""
    attributes: dict[str, object] = {
        "ensure": dice.maybe(0.8, *["directory"] * 9, "present", "absent"),
        "recurse": dice.one_of(*[True] * 6, "true", False),
        "purge": dice.flag(0.6),
        "force": dice.flag(0.5),
        "recurselimit": dice.maybe(0.2, 0, 1, "1", 2),
        "ignore": dice.maybe(0.3, *IGNORED),
        "owner": dice.maybe(0.25, "ann", "root"),
        "group": dice.maybe(0.25, "crew", 0),
        "mode": dice.maybe(0.4, "0644", "0640", "0755", "go-w", "a+rX", "u=rw,go=r"),
        "links": dice.maybe(0.15, "follow", "manage"),
        "replace": dice.flag(0.1),
        "backup": dice.maybe(0.1, False, ".old", "puppet"),
        "max_files": dice.maybe(0.1, -1, 0, 2, "3", 4, 100),
        "source_permissions": None,
    }
    if dice.chance(0.6):
        module = f"/case/modules/m/files/{dice.name}"
        setup += tree(dice, module, kinds) + tree(dice, f"{dice.folder}/from", kinds)
        served, local = f"puppet:///modules/m/{dice.name}", f"{dice.folder}/from"
        sources = (served, local, f"{served}/", [served, local], [f"{local}/no", local, served])
        attributes |= {
            "source": dice.one_of(*sources, *sources, f"{local}/no"),
            "sourceselect": dice.maybe(0.4, "all", "first"),
            "source_permissions": dice.maybe(0.2, "use", "use_when_creating", "ignore"),
            "checksum": dice.maybe(0.1, "md5", "sha256lite"),
            "recurse": dice.one_of(attributes["recurse"], attributes["recurse"], "remote"),
        }
        # A link that is copied for an owner without an account is a listed difference.
        setup = setup.replace("4242:4242", "ann:4242")
    elif dice.chance(0.1):
        setup += tree(dice, f"{dice.folder}/from", kinds)
        attributes |= {"ensure": "link", "target": f"{dice.folder}/from"}
    manifest = resource("file", root, attributes)
    for path in dice.some_of("a", "sub", "sub/a") if dice.chance(0.3) else []:
        inner: dict[str, object] = {"content": "own\n"}
        if path == "sub":
            inner = {"ensure": "directory", "recurse": dice.maybe(0.3, True)}
        manifest += resource("file", f"{root}/{path}", inner)
    if dice.chance(0.3):
        told = {"refreshonly": True, "subscribe": Code(f"File['{root}']")}
        manifest += resource("exec", f"/bin/echo told >>{dice.folder}/log", told)
    return Trial(manifest, setup, listed=listed(attributes, kinds, setup))


KIND = Kind(make, prepare=ACCOUNTS, batch=300)
