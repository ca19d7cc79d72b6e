"""inifile's `ini_setting`."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import ACCOUNTS, disturb, write

VALUES: tuple[object, ...] = (
    1,
    "1",
    "two words",
    " padded ",
    "",
    True,
    1.5,
    "a=b",
    "é",
    ["1", "2"],
)


def section(dice: Dice, sign: str) -> list[str]:
    lines = dice.some_of("", "", "# why", "; why", "stray")[:2]
    for key in dice.some_of("key", "other", "k", "a key"):
        lead = dice.one_of("", "", "", "", "  ", "\t", "#", "# ", ";")
        around = dice.one_of(sign, f" {sign} ", f"{sign} ", f"  {sign}\t")
        lines.append(lead + key + around + dice.one_of("1", "1", "0", "", "1 ", "1 # why"))
    dice.shuffle(lines)
    return lines


def make(dice: Dice) -> Trial:
    separator = dice.maybe(0.3, "=", ": ", " ", " = ", ":", "\t")
    sign = (separator or "=").strip() or " "
    prefix, suffix = dice.one_of(*[("[", "]")] * 9, ("<", ">"), ("[[", "]]"))
    lines = section(dice, sign) if dice.chance(0.4) else []
    for name in dice.some_of("main", "other", "a b"):
        lines.append(dice.one_of("", "", " ") + prefix + name + suffix + dice.one_of("", "", " "))
        lines += section(dice, sign)
    ending = dice.one_of(*["\n"] * 7, "\r\n")
    text = ending.join(lines) + dice.one_of(ending, ending, ending, "")
    setup = write("f", text) + disturb(dice, "f")
    setup = dice.one_of(*[setup] * 15, "", "", "mkdir f", f"{setup}mv f real; ln -s real f")
    manifest = resource("file", f"{dice.folder}/cause", {"content": "x"})
    listed = ""
    for label in "ab"[: dice.one_of(1, 1, 2)]:
        attributes: dict[str, object] = {
            "path": f"{dice.folder}/f",
            "ensure": dice.maybe(0.4, "present", "absent"),
            "section": dice.maybe(0.8, "main", "main", "a b", "new", ""),
            "setting": dice.one_of("key", "key", "k", "a key" if sign != " " else "k", "new"),
            "value": dice.maybe(0.9, *VALUES, Code("Sensitive('1')")),
            "key_val_separator": separator,
            "section_prefix": None if prefix == "[" else prefix,
            "section_suffix": None if suffix == "]" else suffix,
            "indent_char": dice.maybe(0.1, "\t", " "),
            "indent_width": dice.maybe(0.15, 0, 2, "4"),
            "force_new_section_creation": dice.flag(0.15),
            "show_diff": dice.maybe(0.1, True, False, "md5"),
        }
        if dice.chance(0.1):
            attributes |= {"refreshonly": True, "subscribe": Code(f"File['{dice.folder}/cause']")}
            if attributes["ensure"] == "absent" or attributes["force_new_section_creation"] in (
                *(False, "false", "no"),
            ):
                listed = "A refresh with nothing to remove succeeds"
        if dice.chance(0.03):
            attributes |= {"setting": None, "value": None}
        if dice.chance(0.015):
            attributes.update([dice.one_of(("path", "f"), ("setting", 1), ("show_diff", "yes"))])
        manifest += resource("ini_setting", f"{dice.name}{label}", attributes)
    return Trial(manifest, setup, listed=listed)


KIND = Kind(make, prepare=ACCOUNTS, modules=("inifile", "stdlib"))
