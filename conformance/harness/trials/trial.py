"""What a kind of trial gives to the generator, and how it writes Puppet code."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Trial:
    """Both scripts are bash. They run in the trial's folder, with the functions of lib/*.sh."""

    # The body of a class. Titles must hold the trial's name or folder, to be unique in a batch.
    manifest: str
    # Makes the starting state.
    setup: str = ""
    # Prints the state that lies outside the trial's folder. The folder itself is always compared.
    observe: str = ""
    # Where Bunraku differs on purpose: a phrase of the entry in docs/differences.md.
    listed: str = ""


class Dice(random.Random):
    """The choices of one trial, which depend only on the seed, the kind and the trial's number."""

    def __init__(self, seed: int, kind: str, number: int) -> None:
        super().__init__(f"{seed}/{kind}/{number}")
        self.number = number
        self.name = f"t{number}"
        # It exists, and is empty, when the set-up begins.
        self.folder = f"/t/{number}"

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def one_of(self, *options: T) -> T:
        return self.choice(options)

    def maybe(self, probability: float, *options: T) -> T | None:
        return self.choice(options) if self.chance(probability) else None

    def some_of(self, *options: T) -> list[T]:
        """Any number of them, in any order."""
        return self.sample(options, self.randint(0, len(options)))

    def flag(self, probability: float) -> bool | str | None:
        """A Boolean attribute in one of its spellings, or `None` for none."""
        spellings: tuple[bool | str, ...] = (True, True, False, False, "true", "false", "yes", "no")
        return self.maybe(probability, *spellings)


@dataclass(frozen=True)
class Kind:
    make: Callable[[Dice], Trial]
    # Bash that runs once on each machine, before any trial's set-up.
    prepare: str = ""
    image: str = "agent"
    boot: bool = False
    # Those of Debian's Puppet modules that the manifests need.
    modules: tuple[str, ...] = ()
    # The most trials that share a machine and a catalog.
    batch: int = 1000
    # A slow kind makes `--count` divided by this many trials.
    cost: int = 1


class Code(str):
    """Puppet code that `literal` writes as it is, such as `Sensitive('x')` or `File['/a']`."""


def literal(value: object) -> str:
    if isinstance(value, Code):
        return value
    if value is None:
        return "undef"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, Mapping):
        pairs = (f"{literal(key)} => {literal(entry)}" for key, entry in value.items())
        return f"{{{', '.join(pairs)}}}"
    escaped = str(value).replace("\\", "\\\\").replace("'", "\\'")
    return f"'{escaped}'"


def resource(type_name: str, title: str, attributes: Mapping[str, object]) -> str:
    """Declares a resource. Attributes that are `None` are left out."""
    given = (
        f"{name} => {literal(value)}" for name, value in attributes.items() if value is not None
    )
    return f"{type_name} {{ {literal(title)}: {', '.join(given)} }}\n"
