"""YAML as Hiera and `parseyaml` read it."""

import json

from ...trials.trial import Dice
from ..probe import Probe, call, data_file
from ._values import WORDS, damaged, text

NUMBER_PARTS = [*"0011235789", *"00.._,:-+", "e", "E+", "e-", "0x", "0b", "0o", "f", "59", "60"]
TIMES = ["2001-12-14 21:59:43", "2001-12-14t21:59:43.10-05:00", "2001-13-14 1:02:03 Z", "2001-1-2"]
TAGS = ["!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!", "!own", "!!seq", "!!map"]
BLOCKS = ["|", ">", "|-", ">-", "|+", ">+", "|2"]


def scalar(dice: Dice) -> str:
    written = dice.one_of(
        dice.choice(WORDS),
        dice.choice(WORDS),
        "".join(dice.choices(NUMBER_PARTS, k=dice.randint(1, 6))),
        "".join(dice.choices(NUMBER_PARTS, k=dice.randint(1, 4))),
        " ".join(dice.choices(WORDS, k=2)),
        json.dumps(text(dice), ensure_ascii=dice.chance(0.3)),
        f"'{dice.choice(WORDS)}'",
        dice.one_of("", "*shared", "*list", dice.choice(TIMES), text(dice)),
    )
    return f"{dice.choice(TAGS)} {written}" if dice.chance(0.08) else written


def key(dice: Dice) -> str:
    return dice.one_of("a", "b", "port", "'a'", "a b") if dice.chance(0.8) else scalar(dice)


def node(dice: Dice, margin: str, depth: int) -> str:
    """What follows a `-` or a `:`, with its line break."""
    inner = margin + "  "
    count = range(dice.randint(1, 3))
    shape = dice.randint(0, 8) if depth else 0
    if shape == 1:
        return "\n" + "".join(f"{inner}-{node(dice, inner, depth - 1)}" for _ in count)
    if shape in (2, 3):
        entries = [f"{inner}{key(dice)}:{node(dice, inner, depth - 1)}" for _ in count]
        if dice.chance(0.4):
            merged = dice.one_of("*shared", "[*shared, {a: 9, z: 8}]", "*list", "{z: 1}", "*hashes")
            entries.insert(dice.randint(0, len(entries)), f"{inner}<<: {merged}\n")
        return "\n" + "".join(entries)
    if shape == 4:
        return f" [{', '.join(scalar(dice) for _ in count)}]\n"
    if shape == 5:
        lines = (dice.one_of("", inner + "a b", inner + "  c", inner + "# d") for _ in count)
        return f" {dice.choice(BLOCKS)}\n" + "".join(f"{line}\n" for line in lines)
    return f" {scalar(dice)}{dice.one_of('', '', ' # note')}\n"


def make(dice: Dice) -> Probe:
    body = node(dice, "", 2)
    if dice.chance(0.1):
        body = damaged(dice, body, " \t:-#'\"[{,")
    anchors = "s: &shared {port: 1, a: 2}\nl: &list [1, 2]\nh: &hashes [{q: 1}]\n"
    document = f"{dice.one_of('', '---', '# note')}\n{anchors}k:{body}"
    document += dice.one_of("", "", "", "", "...\n", "---\nk: second\n")
    if dice.chance(0.1):
        document = document.replace("\n", "\r\n")
    if dice.chance(0.2):
        return Probe(call("parseyaml", f"k:{body}"))
    return data_file(dice.name, "yaml", document)
