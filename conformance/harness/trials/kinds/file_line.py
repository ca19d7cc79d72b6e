"""stdlib's `file_line`."""

from ..trial import Code, Dice, Kind, Trial, resource
from ._files import ACCOUNTS, disturb, write

LINES = ("a=1", "b=1", "b=2", "b=2 ", "# b=3", "", "[main]", "  b=2", "é=1", "c=1")


def make(dice: Dice) -> Trial:
    ending = dice.one_of("\n", "\n", "\n", "\n", "\r\n")
    text = ending.join(dice.choices(LINES, k=dice.randint(0, 6))) + dice.one_of(ending, ending, "")
    setup = write("f", text) + disturb(dice, "f")
    setup = dice.one_of(*[setup] * 15, "", "mkdir f", f"{setup}mv f real; ln -s real f")
    switch = (True, False, "true", "false")
    line = dice.one_of(*["b=2"] * 12, "b=2 ", "é=1", "", "x\\1", Code("Sensitive('b=2')"), "x\ny")
    attributes: dict[str, object] = {
        "path": f"{dice.folder}/f",
        "ensure": dice.maybe(0.5, "present", "absent"),
        "line": line,
        "match": dice.maybe(0.6, "^b=", "^b=", "b=", r"^#?\s*b", "^z", "2$", "^b=1$", "^$", "("),
        "after": dice.maybe(0.3, r"^\[main\]", "^a", "=", "^z"),
        "multiple": dice.maybe(0.4, True, *switch),
        "match_for_absence": dice.maybe(0.3, True, *switch),
        "replace": dice.maybe(0.2, *switch),
        "append_on_no_match": dice.maybe(0.2, *switch),
        "replace_all_matches_not_matching_line": dice.maybe(0.1, *switch),
        "encoding": dice.maybe(0.05, "UTF-8", "utf-8"),
    }
    if dice.chance(0.03):
        attributes.update([dice.one_of(("line", None), ("path", "f"), ("multiple", "yes"))])
    listed = "of several lines is added once" if line == "x\ny" else ""
    return Trial(resource("file_line", dice.name, attributes), setup, listed=listed)


KIND = Kind(make, prepare=ACCOUNTS, modules=("stdlib",))
