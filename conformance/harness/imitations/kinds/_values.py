"""Text, numbers and data of the sorts that are awkward to read and write."""

import struct

from ...trials.trial import Dice

WORDS = """a b ab web01 Hello example.org /etc/app x_y key value é ß 日本 Ünï 😀 ǆ İ ς ² ₂ · €
y Y n N yes No on OFF true False null Null ~ nil .inf -.inf .NaN << = 0 1 7 -1 +1 007 089 0x1f 0b11
0o7 1_000 1,000 1e3 1.5 1. .5 1.0e+3 1.2.3 12:30 1:2:3 00:11:22:33:44:55 2024-01-31 2024-02-30
10.0.0.1 ::1 :name 18446744073709551616""".split()
MARKS = [*"-?:,[]{}#&*!|>'\"%@`\\/.$^()+=<;_", "--- ", "...", ": ", " #", "#{", "#$", "#@"]
BLANKS = [" ", " ", " ", "  ", "\n", "\n", "\n\n", "\t", "\r\n"]
RARE = [*"\0\x01\x07\x1b\x7f\x85\xa0\xad\u0301\u0378\u200b\u2028\ufeff\ufffe\ue000\U0010ffff\r"]


def text(dice: Dice) -> str:
    count = dice.one_of(0, 1, 1, 1, 1, 2, 2, 3, 3, 5, 8)
    pieces = dice.choices([WORDS, MARKS, BLANKS, RARE], [10, 5, 5, 1], k=count)
    short = "".join(map(dice.choice, pieces))
    if dice.chance(0.08):
        return short + " ".join(dice.choices(WORDS[:12], k=dice.randint(15, 45))) + text(dice)
    return short


def integer(dice: Dice) -> int:
    return dice.one_of(1, 1, -1) * dice.getrandbits(dice.one_of(1, 3, 4, 8, 8, 16, 32, 62))


def floating(dice: Dice) -> float:
    if dice.chance(0.1):
        bits = dice.randrange(0x7FF << 52)
        return float(struct.unpack("d", struct.pack("Q", bits))[0])
    digits = dice.randint(-(10 ** dice.randint(1, 7)), 10 ** dice.randint(1, 17))
    exponent = dice.one_of(0, -1, -1, -2, -2, -3, -4, dice.randint(-22, 18))
    return float(f"{digits}{dice.one_of('', '5')}e{exponent}")


def scalar(dice: Dice) -> object:
    return dice.one_of(*[text(dice)] * 6, integer(dice), floating(dice), True, False, None)


def data(dice: Dice, depth: int = 3) -> object:
    if depth == 0 or dice.chance(0.35):
        return scalar(dice)
    parts = [data(dice, depth - 1) for _ in range(dice.one_of(0, 1, 1, 2, 3))]
    if dice.chance(0.4):
        return parts
    return {text(dice) if dice.chance(0.9) else integer(dice): part for part in parts}


def damaged(dice: Dice, document: str, marks: str) -> str:
    """With one character taken out, or one of `marks` put in."""
    at = dice.randint(0, len(document))
    if dice.chance(0.5):
        return document[:at] + document[at + 1 :]
    return document[:at] + dice.choice(marks) + document[at:]
