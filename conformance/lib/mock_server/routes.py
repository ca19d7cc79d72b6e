"""What the mock answers when no rule says otherwise."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from . import CODE, MOUNTS, STATE, authority

Json = dict[str, Any]
KINDS = {"certificate_revocation_list": "crl", "certificate_request": "csr", "simple": "status"}


@dataclass
class Request:
    port: str
    path: str
    # The path is /puppet/v3/ENDPOINT/KEY.
    endpoint: str
    key: str
    query: dict[str, str]
    body: bytes
    has_certificate: bool

    @property
    def environment(self) -> str | None:
        return self.query.get("environment")

    @property
    def kind(self) -> str:
        """The word by which a rule names this request."""
        if self.endpoint.startswith("file_"):
            mount = self.key.split("/")[0]
            return mount if mount in MOUNTS else "file"
        if self.endpoint == "certificate" and self.key == "ca":
            return "ca"
        return KINDS.get(self.endpoint, self.endpoint)


class Answer(NamedTuple):
    status: int
    # Anything but bytes is sent as JSON.
    body: bytes | Json | list[Any]


def error(status: int, kind: str) -> Answer:
    return Answer(status, {"message": f"mock-error-{status}", "issue_kind": kind})


def catalog(name: str, environment: str) -> Json:
    listed = json.loads((CODE / environment / "catalog.json").read_text())
    classes = list(dict.fromkeys(resource["class"] for resource in listed if "class" in resource))
    ordinary = {"exported": False, "kind": "compilable_type"}
    resources = [{"type": "Stage", "title": "main", "tags": ["stage"], **ordinary}]
    edges = []
    for each in ["main", *classes]:
        title = each.capitalize()
        tags = ["class", each]
        resources.append(
            {"type": "Class", "title": title, "tags": tags, "exported": False, "kind": "class"}
        )
        edges.append({"source": "Stage[main]", "target": f"Class[{title}]"})
    for resource in listed:
        owner = resource.pop("class", "main")
        tags = [resource["type"].lower(), "class", owner, *resource.get("tags", [])]
        resources.append({**ordinary, **resource, "tags": tags})
        target = f"{resource['type']}[{resource['title']}]"
        edges.append({"source": f"Class[{owner.capitalize()}]", "target": target})
    return {
        "name": name,
        "version": f"{environment}-version",
        "environment": environment,
        "code_id": None,
        "catalog_format": 2,
        "catalog_uuid": "00000000-0000-4000-8000-000000000001",
        "tags": ["settings"],
        "classes": ["settings", *classes],
        "resources": resources,
        "edges": edges,
    }


def checksum(path: Path, algorithm: str) -> Json:
    if path.is_dir():
        return {"type": "ctime", "value": "{ctime}2020-01-01 00:00:00 +0000"}
    if algorithm not in hashlib.algorithms_guaranteed:
        algorithm = "sha256"
    digest = hashlib.new(algorithm, path.read_bytes()).hexdigest()
    return {"type": algorithm, "value": f"{{{algorithm}}}{digest}"}


def metadata(root: Path, path: Path, query: dict[str, str]) -> Json:
    return {
        "path": str(root),
        "relative_path": str(path.relative_to(root)),
        "links": query.get("links", "manage"),
        "owner": 0,
        "group": 0,
        "mode": 0o755 if path.is_dir() else path.stat().st_mode & 0o777,
        "checksum": checksum(path, query.get("checksum_type", "sha256")),
        "type": "directory" if path.is_dir() else "file",
        "destination": None,
    }


def file_answer(request: Request) -> Answer:
    path = CODE / request.query["environment"] / request.key
    if request.key.strip("/") in MOUNTS:
        path.mkdir(exist_ok=True)
    if not path.exists():
        return error(404, "RESOURCE_NOT_FOUND")
    if request.endpoint == "file_content":
        return Answer(200, path.read_bytes())
    if request.endpoint == "file_metadata":
        return Answer(200, metadata(path, path, request.query) | {"relative_path": None})
    paths = [path]
    if request.query.get("recurse", "false") != "false":
        paths += sorted(path.rglob("*"))
    return Answer(200, [metadata(path, each, request.query) for each in paths])


def authority_answer(request: Request) -> Answer:
    if request.kind == "csr":
        (STATE / f"{request.key}.csr").write_bytes(request.body)
        authority.sign(request.key)
        return Answer(200, b"")
    name = request.key if request.kind == "certificate" else request.kind
    file = STATE / f"{name}.pem"
    return Answer(200, file.read_bytes()) if file.exists() else Answer(404, b"not found")


def environment_answer(request: Request, environment: str) -> Answer:
    if request.kind == "node":
        return Answer(200, {"name": request.key, "environment": environment})
    if request.kind == "catalog":
        facts = json.loads(unquote(request.query.get("facts", "{}")))
        seen = {**request.query, "node": request.key, "facts": facts}
        (STATE / "catalog-request.json").write_text(json.dumps(seen))
        return Answer(200, catalog(request.key, environment))
    if request.endpoint.startswith("file_"):
        return file_answer(request)
    return error(404, "HANDLER_NOT_FOUND")


def answer(request: Request, environment: str | None) -> Answer:
    """`environment` is the one that the node is assigned to."""
    if request.kind == "status":
        return Answer(200, b"running")
    if request.kind in ("csr", "ca", "crl", "certificate"):
        return authority_answer(request)
    if not request.has_certificate:
        return error(403, "FAILED_AUTHORIZATION")
    if request.kind in ("report", "facts"):
        (STATE / f"{request.kind}.json").write_bytes(request.body)
        return Answer(200, ["store"] if request.kind == "report" else {})
    if not environment or not (CODE / environment).is_dir():
        return error(404, "RUNTIME_ERROR")
    return environment_answer(request, environment)
