"""`sprintf`, with each flag and directive."""

from ...trials.trial import Dice
from ..probe import Probe, call
from ._values import WORDS, data, floating, integer, text


def directive(dice: Dice, chooser: str) -> tuple[str, list[object]]:
    """One directive, and the arguments that it takes."""
    flags = "".join(dice.choices("-+ 0#", k=dice.one_of(0, 0, 1, 1, 2, 3)))
    width = dice.one_of("", "", "1", "5", "12", "24", "*")
    precision = dice.one_of("", "", "", ".", ".0", ".1", ".2", ".3", ".10", ".17", ".*")
    letter = dice.choice("ddiuxXobBfffeEgGaAssspc" if dice.chance(0.97) else "%y\n")
    usual = (
        text(dice) if letter in "sp" else floating(dice) if letter in "feEgGaA" else integer(dice)
    )
    value = dice.one_of(
        *[usual] * 6, integer(dice), floating(dice), dice.choice(WORDS), data(dice, 1)
    )
    stars = [dice.randint(-9, 12) for _ in range((width + precision).count("*"))]
    return f"%{chooser}{flags}{width}{precision}{letter}", [*stars, value]


def tie(dice: Dice) -> Probe:
    """A number that lies halfway between two results, often after zeros."""
    kept = str(dice.randint(1, 10 ** dice.randint(1, 9))) + "0" * dice.one_of(0, 1, 1, 2, 5)
    exponent = dice.one_of(0, 1, -1, -2, -3, -5, dice.randint(-30, 20))
    letter, decimals = dice.one_of(
        ("g", len(kept)), ("g", len(kept)), ("e", len(kept) - 1), ("f", max(-exponent - 1, 0))
    )
    return Probe(call("sprintf", f"%.{decimals}{letter}", float(f"{kept}5e{exponent}")))


def jumble(dice: Dice) -> Probe:
    """The parts of a directive in any order."""
    parts = ["-", "0", " ", "#", "5", "12", ".", ".2", "*", "*2$", "1$", "2$", "<a>", "{a}"]
    written = "%" + "".join(dice.choices(parts, k=dice.randint(1, 3))) + dice.one_of(*"dsf%\n", "")
    return Probe(call("sprintf", written, *([{"a": 7}] if "a" in written else [3, -4, 5])))


def make(dice: Dice) -> Probe:
    if dice.chance(0.3):
        return dice.one_of(tie, jumble)(dice)
    chooser = dice.one_of(*[""] * 8, "1$", "<a>")
    written, arguments = directive(dice, chooser)
    if chooser == "<a>":
        return Probe(call("sprintf", written + dice.one_of("", " %{a}"), {"a": arguments[-1]}))
    if dice.chance(0.2):
        more, further = directive(dice, chooser)
        written += dice.one_of("|", "%%", "é") + more
        arguments += further
    return Probe(call("sprintf", written, *arguments))
