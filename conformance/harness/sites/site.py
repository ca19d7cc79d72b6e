"""The description of a site."""

from dataclasses import dataclass, field
from pathlib import Path

from ..cases import Json

CONFDIR = "/etc/puppetlabs/puppet"
CODEDIR = "/etc/puppetlabs/code"

# A Path becomes a link to it, a text becomes a file, and a dict is written as JSON.
Content = Path | str | Json


def merged(base: Json, over: Json) -> Json:
    result = dict(base)
    for key, value in over.items():
        both_are_hashes = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both_are_hashes else value
    return result


@dataclass
class Site:
    environmentpath: str
    # By their absolute paths on the server.
    files: dict[str, Content]
    # The facts of each node, by its name.
    nodes: dict[str, Json]
    # How many times less CPU than Puppet the server is to take.
    goal: int
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def environment(self) -> str:
        return f"{self.environmentpath}/production"

    def flags(self) -> list[str]:
        settings = {
            "confdir": CONFDIR,
            "codedir": CODEDIR,
            "vardir": "/site/var",
            "environmentpath": self.environmentpath,
            "environment": "production",
        }
        words: list[str] = []
        for name, value in (settings | self.settings).items():
            words += [f"--no-{name}"] if value == "false" else [f"--{name}", value]
        return words

    def compile_arguments(self, node: str) -> list[str]:
        return [
            *("catalog", "compile", node),
            *("--facts", f"/site/facts/{node}.json"),
            *("--render-as", "json"),
            *self.flags(),
        ]
