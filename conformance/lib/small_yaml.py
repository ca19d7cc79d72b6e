"""Reads as much YAML as Puppet's and Bunraku's reports use. A bare machine has no library for it.

Tags other than !binary are dropped.
"""

import base64
import json
import re
from typing import Any

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*\'"""
KEY = re.compile(rf"""({QUOTED}|[^\s"'\[{{#].*?)\s*:(?:\s+|$)""")
FLOW_TOKEN = re.compile(rf"{QUOTED}|[\[\]{{}},:]|[^\s\[\]{{}},:](?:[^\[\]{{}},:]|:(?!\s))*")
JSON_SCALAR = re.compile(r"null|true|false|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?")
ESCAPES = dict(zip("ntre0abfv", "\n\t\r\x1b\0\a\b\f\v", strict=True))


def unescape(escape: re.Match[str]) -> str:
    letter = escape[1][0]
    digits = escape[1][1:]
    return chr(int(digits, 16)) if digits else ESCAPES.get(letter, letter)


def scalar(text: str) -> Any:
    if text.startswith('"'):
        return re.sub(r"\\(x..|u....|U.{8}|.)", unescape, text[1:-1])
    if text.startswith("'"):
        return text[1:-1].replace("''", "'")
    if text in ("", "~"):
        return None
    return json.loads(text) if JSON_SCALAR.fullmatch(text) else text


def flow(text: str) -> Any:
    """A collection in brackets or braces, which is JSON once its scalars are."""
    tokens = [
        token if token in "[]{},:" else json.dumps(scalar(token.strip()))
        for token in FLOW_TOKEN.findall(text)
    ]
    return json.loads(" ".join(tokens))


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def block_scalar(header: str, lines: list[str]) -> str:
    margin = min((indent_of(line) for line in lines if line.strip()), default=0)
    separator = "\n" if header[0] == "|" else " "
    text = separator.join(line[margin:] for line in lines).rstrip("\n")
    return text if "-" in header else text + "\n"


def folded(first: str, rest: list[str]) -> Any:
    """A scalar or a flow collection that may run over several lines."""
    text = "\n".join([first, *(line.strip() for line in rest)]).strip()
    if text[0] == '"':
        text = text.replace("\\\n", "")
    text = re.sub(r"\n(\n*)", lambda blank: blank[1] or " ", text)
    return flow(text) if text[0] in "[{" else scalar(text)


class Reader:
    """Takes lines from the front of `lines`. `parent` is the column of the enclosing node."""

    def __init__(self, text: str) -> None:
        text = re.sub(r"\A(\s*[#%].*\n)*\s*--- *", "", text, count=1)
        self.lines = [line for line in text.split("\n") if line != "..."]
        self.anchors: dict[str, Any] = {}

    def next_column(self) -> int:
        while self.lines and not self.lines[0].strip():
            self.lines.pop(0)
        return indent_of(self.lines[0]) if self.lines else -1

    def at_item(self) -> bool:
        return bool(re.match(r" *-( |$)", self.lines[0]))

    def document(self) -> Any:
        if self.next_column() == 0 and self.lines[0].startswith("!"):
            return self.value(self.lines.pop(0), -1)
        return self.block(-1)

    def block(self, parent: int) -> Any:
        column = self.next_column()
        if column <= parent:
            return None
        if self.at_item():
            return self.sequence(column)
        if KEY.match(self.lines[0], column) or self.lines[0].startswith("? ", column):
            return self.mapping(column)
        return self.value(self.lines.pop(0).strip(), parent)

    def sequence(self, column: int) -> list[Any]:
        items = []
        while self.next_column() == column and self.at_item():
            self.lines[0] = self.lines[0].replace("-", " ", 1)
            items.append(self.block(column))
        return items

    def mapping(self, column: int) -> dict[Any, Any]:
        entries = {}
        while self.next_column() == column and not self.at_item():
            line = self.lines.pop(0)[column:]
            if line.startswith("? "):
                name = self.value(line[2:], column)
                self.lines[0] = self.lines[0].replace(":", " ", 1)
                entries[name] = self.block(column)
            elif key := KEY.match(line):
                entries[scalar(key[1])] = self.value(line[key.end() :], column, under_key=True)
            else:
                raise ValueError(f"no key in {line!r}")
        return entries

    def continuation(self, parent: int) -> list[str]:
        lines = []
        while self.lines and (not self.lines[0].strip() or indent_of(self.lines[0]) > parent):
            lines.append(self.lines.pop(0))
        return lines

    def value(self, text: str, parent: int, under_key: bool = False) -> Any:
        """The node that starts with `text`, the rest of a line."""
        content = re.sub(r"\A([!&]\S*\s*)*", "", text)
        tags_and_anchors = text.removesuffix(content)
        content = content.rstrip()
        if not content:
            # A list under a key need not be indented.
            is_flush = under_key and self.next_column() == parent and self.at_item()
            value = self.block(parent - 1 if is_flush else parent)
        elif content[0] in "|>":
            value = block_scalar(content, self.continuation(parent))
        elif content[0] == "*":
            value = self.anchors[content[1:]]
        else:
            value = folded(content, self.continuation(parent))
        if "!binary" in tags_and_anchors:
            value = base64.b64decode(value).decode(errors="replace")
        for anchor in re.findall(r"&(\S+)", tags_and_anchors):
            self.anchors[anchor] = value
        return value


def load(text: str) -> Any:
    return Reader(text).document()
