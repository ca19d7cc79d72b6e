"""What a kind gives to the generator, and how it writes values as Puppet code."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ..trials.trial import Code, literal


@dataclass(frozen=True)
class Probe:
    # An expression of the Puppet language.
    code: str
    # Files below Hiera's `datadir`, by path. A path must hold the probe's name, to be unique.
    files: Mapping[str, str] = field(default_factory=dict)
    # Symbolic links there, each with its target.
    links: Mapping[str, str] = field(default_factory=dict)


def code(value: object) -> str:
    """As `literal`, on one line and for any character or float."""
    if isinstance(value, Code):
        return value
    if isinstance(value, str):
        return f'"{"".join(map(escaped, value))}"'
    if isinstance(value, float):
        return repr(value).replace("e+", "e")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(code, value))}]"
    if isinstance(value, Mapping):
        pairs = (f"{code(key)} => {code(entry)}" for key, entry in value.items())
        return f"{{{', '.join(pairs)}}}"
    return literal(value)


def escaped(letter: str) -> str:
    if letter in '"$\\':
        return f"\\{letter}"
    return letter if letter.isprintable() else f"\\u{{{ord(letter):x}}}"


def call(function: str, *arguments: object) -> Code:
    return Code(f"{function}({', '.join(map(code, arguments))})")


def data_file(name: str, extension: str, text: str) -> Probe:
    """The value of the key `k` in a file that Hiera reads."""
    lookup = f"with({code(name)}) |$file| {{ lookup('k', Any, 'first', 'absent') }}"
    return Probe(lookup, {f"{name}.{extension}": text})
