"""small_forge.py PORT: a Forge of the archives in /srv/forge. The module acme-old is deprecated."""

import hashlib
import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path("/srv/forge")


def release(archive: Path) -> dict[str, object]:
    slug = archive.name.removesuffix(".tar.gz")
    name, _, version = slug.rpartition("-")
    return {
        "slug": slug,
        "version": version,
        "metadata": {"name": name, "version": version, "dependencies": []},
        "file_uri": f"/v3/files/{archive.name}",
        "file_sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
    }


def releases(name: str) -> list[dict[str, object]]:
    return [release(archive) for archive in sorted(FOLDER.glob(f"{name}-*"), reverse=True)]


def document(kind: str, name: str, query: str) -> object:
    if kind == "releases" and (FOLDER / f"{name}.tar.gz").exists():
        return release(FOLDER / f"{name}.tar.gz")
    if name == "releases":
        return {"pagination": {"next": None}, "results": releases(parse_qs(query)["module"][0])}
    if kind == "modules" and releases(name):
        date = "2020-01-01 00:00:00 -0800" if name == "acme-old" else None
        return {"slug": name, "deprecated_at": date, "current_release": releases(name)[0]}
    return None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        *_, kind, name = url.path.split("/")
        found = document(kind, name, url.query)
        is_archive = kind == "files" and (FOLDER / name).is_file()
        body = (FOLDER / name).read_bytes() if is_archive else json.dumps(found or {}).encode()
        self.send_response(200 if found or is_archive else 404)
        self.send_header("Content-Type", "application/gzip" if is_archive else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
