"""What the kinds share whose resources are the lines of a file."""

import shlex
from typing import TypeVar

from ..trial import Dice

T = TypeVar("T")


def write(path: str, content: str) -> str:
    """Bash that makes a file."""
    return f"printf %s {shlex.quote(content)} >{shlex.quote(path)}\n"


def spaced(dice: Dice, *columns: str) -> str:
    """The columns that are not empty, with spaces or tabs between them."""
    return dice.one_of(" ", " ", "\t", "   ", " \t").join(filter(None, columns))


def table(dice: Dice, lines: list[str], line_end: str = "\n") -> str:
    """The lines in any order, among comments and blank lines, with any ending."""
    lines = lines + dice.some_of("# a comment", "#no space", "", "# café")
    dice.shuffle(lines)
    if dice.chance(0.1):
        lines.insert(0, "# HEADER: of an earlier run")
    return line_end.join(lines) + dice.one_of(line_end, line_end, line_end, "", line_end * 3)


def rarely(dice: Dice, usual: T, *invalid: object) -> object:
    """Now and then, a value that Puppet refuses."""
    return dice.choice(invalid) if dice.chance(0.01) else usual
