"""Asks the server of a lab machine for catalogs, as an agent does."""

import json
import ssl
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen


class Client:
    def __init__(self, node: str, authority: Path, ssldir: Path) -> None:
        self.node = node
        self.tls = ssl.create_default_context(cafile=authority)
        # The certificates of Puppet's CA lack extensions that a strict check asks for.
        self.tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
        self.tls.load_cert_chain(
            ssldir / "certs" / f"{node}.pem", ssldir / "private_keys" / f"{node}.pem"
        )

    def form(self, facts: dict[str, Any]) -> str:
        fields = {
            "environment": "production",
            "facts_format": "application/json",
            "facts": quote(json.dumps({"name": self.node, "values": facts})),
        }
        return urlencode(fields)

    def catalog(self, form: str) -> bytes:
        """Each request has a new connection."""
        request = Request(
            f"https://puppet:8140/puppet/v3/catalog/{self.node}?environment=production",
            form.encode(),
            {"Accept": "application/vnd.puppet.rich+json"},
        )
        with urlopen(request, context=self.tls) as response:
            body: bytes = response.read()
        return body
