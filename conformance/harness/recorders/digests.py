"""The digests by which a module's Ruby file is known to have a native twin."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from . import CRATES
from .releases import Release

TABLES = {
    crate: CRATES / crate / "src" / "twins" / "known_files.txt"
    for crate in ("functions", "types", "facts")
}


@dataclass(frozen=True)
class Known:
    """A line of a table. `subject` is a function's name, or the path of a file below `lib`."""

    digest: str
    subject: str
    twin: str = field(default="", compare=False)
    releases: str = field(default="", compare=False)

    @property
    def module(self) -> str:
        return self.releases.partition("-")[0]

    def __str__(self) -> str:
        return f"{self.digest} {self.subject} {self.twin} {self.releases}"


def read_table(crate: str) -> list[Known]:
    lines = TABLES[crate].read_text().splitlines()
    return [Known(*line.split()) for line in lines if not line.startswith("#")]


def write_table(crate: str, table: list[Known]) -> None:
    heading = [line for line in TABLES[crate].read_text().splitlines() if line.startswith("#")]
    text = "".join(f"{line}\n" for line in [*heading, *table])
    # An unchanged file costs no build.
    if text != TABLES[crate].read_text():
        TABLES[crate].write_text(text)


def file_in(release: Release, subject: str) -> Path | None:
    paths = [subject]
    if not subject.endswith(".rb"):
        name = subject.replace("::", "/")
        paths = [f"puppet/functions/{name}.rb", f"puppet/parser/functions/{name}.rb"]
    files = [release.folder / "lib" / path for path in paths]
    return next((file for file in files if file.is_file()), None)


def digest_in(release: Release, subject: str) -> str | None:
    file = file_in(release, subject)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file else None


def compare(releases: list[Release]) -> int:
    """Prints how the listed digests differ from those of the releases. Fails if one is wrong."""
    listed = [known for crate in TABLES for known in read_table(crate)]
    found: dict[Known, list[Release]] = defaultdict(list)
    for subject in dict.fromkeys(known.subject for known in listed):
        for release in releases:
            if digest := digest_in(release, subject):
                found[Known(digest, subject)].append(release)

    status = 0
    for known in listed:
        if known not in found:
            print(f"NOT SEEN  {known}")
        for release in releases:
            claimed = release.is_among(known.releases)
            if claimed and digest_in(release, known.subject) != known.digest:
                print(f"WRONG     {known.digest} {known.subject} is not that of {release}")
                status = 1
    for file, holders in found.items():
        if file not in listed:
            names = ",".join(dict.fromkeys(map(str, holders)))
            print(f"NO TWIN   {file.digest} {file.subject} {names}")
    made_again = sum(known in found for known in listed)
    print(f"{made_again} of {len(listed)} listed digests are those of these releases")
    return status
