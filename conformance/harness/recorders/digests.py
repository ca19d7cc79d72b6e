"""The digests by which a module's Ruby file is known to have a native twin.

It changes no file: whether a twin is exact for a new digest takes a reading of the Ruby.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from . import CRATES
from .releases import Release

KNOWN_FILES = CRATES / "functions" / "src" / "twins" / "known_files.txt"
# In the Rust of type and fact twins, each file's name is followed by its digests.
FILE_OR_DIGEST = re.compile(r'"([\w/]+\.rb)"|"([0-9a-f]{64})"')


@dataclass(frozen=True)
class Known:
    """`subject` is a function's name, or the path of a type's or fact's file."""

    subject: str
    digest: str
    # Only functions say in which releases it was published.
    releases: str = ""

    @property
    def module(self) -> str:
        return self.releases.partition("-")[0]


def known_functions() -> Iterator[Known]:
    for line in KNOWN_FILES.read_text().splitlines():
        if not line.startswith("#"):
            digest, function, _twin, releases = line.split()
            yield Known(function, digest, releases)


def known_types_and_facts() -> Iterator[Known]:
    for source in sorted(CRATES.glob("*/src/**/*.rs")):
        if "twins" not in str(source.relative_to(CRATES)):
            continue
        subject = ""
        for file, digest in FILE_OR_DIGEST.findall(source.read_text()):
            if file:
                subject = file if "/" in file else f"facter/{file}"
            elif subject:
                yield Known(subject, digest)


def digest_in(release: Release, subject: str) -> str | None:
    paths = [subject]
    if not subject.endswith(".rb"):
        name = subject.replace("::", "/")
        paths = [f"puppet/functions/{name}.rb", f"puppet/parser/functions/{name}.rb"]
    files: list[Path] = [release.folder / "lib" / path for path in paths]
    file = next((file for file in files if file.is_file()), None)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file else None


def compare(releases: list[Release]) -> int:
    """Prints how the listed digests differ from those of the releases. Fails if one is wrong."""
    listed = [*known_functions(), *known_types_and_facts()]
    found: dict[Known, list[Release]] = defaultdict(list)
    for subject in dict.fromkeys(known.subject for known in listed):
        for release in releases:
            if digest := digest_in(release, subject):
                found[Known(subject, digest)].append(release)

    made_again = 0
    status = 0
    for known in listed:
        if Known(known.subject, known.digest) in found:
            made_again += 1
        else:
            print(f"NOT SEEN  {known.digest} {known.subject} {known.releases}".rstrip())
        for release in releases:
            claimed = release.is_among(known.releases)
            if claimed and digest_in(release, known.subject) != known.digest:
                print(f"WRONG     {known.digest} {known.subject} is not that of {release}")
                status = 1

    with_twins = {Known(known.subject, known.digest) for known in listed}
    for file, holders in found.items():
        if file not in with_twins:
            names = ",".join(dict.fromkeys(map(str, holders)))
            print(f"NO TWIN   {file.digest} {file.subject} {names}")
    print(f"{made_again} of {len(listed)} listed digests are those of these releases")
    return status
