"""Folders that each hold one release of a module."""

import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path

Version = tuple[int, ...]


@dataclass(frozen=True)
class Release:
    module: str
    version: str
    folder: Path

    def __str__(self) -> str:
        return f"{self.module}-{self.version}"

    def is_among(self, releases: str) -> bool:
        """For `stdlib-9.2.0` or `stdlib-9.2.0..9.7.0`, as known_files.txt writes them."""
        module, _, versions = releases.partition("-")
        first, _, last = versions.partition("..")
        is_within = numbers(first) <= numbers(self.version) <= numbers(last or first)
        return module == self.module and is_within


def numbers(version: str) -> Version:
    return tuple(int(number) for number in re.findall(r"\d+", version))


def find_releases(folders: list[Path]) -> list[Release]:
    """Each folder is a module, or holds modules."""
    releases = []
    for folder in folders:
        found = [*folder.glob("metadata.json")] or sorted(folder.glob("*/metadata.json"))
        if not found:
            sys.exit(f"{folder} holds no module with a metadata.json")
        for file in found:
            metadata = json.loads(file.read_text())
            module = re.split("[-/]", metadata["name"])[-1]
            releases.append(Release(module, metadata["version"], file.parent.resolve()))
    return releases
