"""concat's two types, bare and through its defined types, and stdlib's `anchor` behind them."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import ACCOUNTS, thing, write

TEXTS = ("one\n", "two", "", "é\r\n", "\n\n")
DOCUMENTS = ('{"a": 1}', '{"b": {"c": [1]}}', '{"b": {"c": [2, 1], "d": null}}', "{}", '{"e": "é"}')
FORMATS = ("plain", "yaml", "json", "json-pretty", "json-array", "json-array-pretty")


def make(dice: Dice) -> Trial:
    is_bare = dice.chance(0.5)
    path = f"{dice.folder}/f"
    setup = thing(dice, "f", dice.one_of("absent", "absent", "file", "file", "link to file"))
    attributes: dict[str, object] = {
        "ensure": dice.maybe(0.3, "present", "present", "absent"),
        "owner": dice.maybe(0.2, "ann", 0),
        "group": dice.maybe(0.2, "crew", 2001),
        "mode": dice.maybe(0.3, "0600", "644", "u=rw,go="),
        "order": dice.maybe(0.5, "alpha", "numeric"),
        "ensure_newline": dice.maybe(0.3, True, False),
        "replace": dice.maybe(0.15, True, False),
        "backup": dice.maybe(0.2, False, ".old", "puppet"),
        "format": dice.maybe(0.25, *FORMATS),
        "force": dice.maybe(0.1, True, False),
        "noop": dice.maybe(0.05, True),
        "warn": None if is_bare else dice.maybe(0.2, True, "# Mine\n"),
        "notify": Code(f"Anchor['{dice.name}']"),
    }
    is_plain = attributes["format"] in (None, "plain")
    if not is_plain:
        attributes["warn"] = None
    if "ln -s" not in setup:
        attributes["validate_cmd"] = dice.maybe(0.1, "/bin/grep -q one %", "/bin/true")
    title = dice.one_of(path, path, dice.name)
    attributes["path"] = None if title == path else path
    tag = f"{dice.name}parts"
    attributes["tag"] = dice.maybe(0.3, tag, [tag, "other"]) if is_bare else None
    manifest = resource("concat_file" if is_bare else "concat", title, attributes)
    keeps_set_id = "chmod 2755" in setup and "=" in str(attributes.get("mode"))
    changes_hands = attributes.get("owner") is not None or attributes.get("group") is not None
    listed = "clears set-id bits" if keeps_set_id and changes_hands else ""
    for label in dice.some_of("a", "b", "B", "c_d", "e/f"):
        fragment: dict[str, object] = {
            "target": dice.one_of(*[title] * 5, path),
            "order": dice.maybe(0.7, "01", "1", 2, "10", 10, "9", "100", "05"),
        }
        if attributes["tag"] and dice.chance(0.5):
            fragment |= {"target": "elsewhere", "tag": tag}
        text = dice.choice(TEXTS if is_plain else DOCUMENTS)
        if dice.chance(0.25) and text.isascii():
            part = f"{dice.folder}/part{label[0]}"
            setup += write(part, text)
            fragment["source"] = dice.one_of(part, f"file://{part}", ["/missing", part])
        else:
            fragment["content"] = text
        if dice.chance(0.01):
            fragment |= dice.one_of({"content": None, "source": "/missing"}, {"order": "last"})
            listed = "fails the resource and leaves the file alone"
        if dice.chance(0.005):
            # The defined type's own refusal of this content would name no trial.
            content = ("content", 1 if is_bare else "1")
            fragment.update([dice.one_of(("order", "a/b"), content, ("order", 1.5))])
        type_name = "concat_fragment" if is_bare else "concat::fragment"
        manifest += resource(type_name, f"{dice.name}{label}", fragment)
    manifest += resource("anchor", dice.name, {})
    told = {"refreshonly": True, "subscribe": Code(f"Anchor['{dice.name}']")}
    manifest += resource("exec", f"/bin/echo told >>{dice.folder}/log", told)
    return Trial(manifest, setup, listed=listed)


KIND = Kind(make, prepare=ACCOUNTS, modules=("concat", "stdlib"), batch=150)
