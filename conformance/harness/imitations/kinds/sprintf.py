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


def make(dice: Dice) -> Probe:
    chooser = dice.one_of(*[""] * 8, "1$", "<a>")
    written, arguments = directive(dice, chooser)
    if chooser == "<a>":
        return Probe(call("sprintf", written + dice.one_of("", " %{a}"), {"a": arguments[-1]}))
    if dice.chance(0.2):
        more, further = directive(dice, chooser)
        written += dice.one_of("|", "%%", "é") + more
        arguments += further
    return Probe(call("sprintf", written, *arguments))
