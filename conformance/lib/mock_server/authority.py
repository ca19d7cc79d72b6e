"""The mock's certificate authority, made with the `openssl` program."""

import shlex
import subprocess

from . import STATE

CA_CONFIG = """\
[ca]
default_ca = mock
[mock]
database = index
crlnumber = crlnumber
default_md = sha256
default_crl_days = 30
crl_extensions = extensions
[extensions]
authorityKeyIdentifier = keyid
"""
LEAF_EXTENSIONS = """\
basicConstraints = critical,CA:FALSE
extendedKeyUsage = serverAuth,clientAuth
"""


def openssl(arguments: str) -> None:
    subprocess.run(["openssl", *shlex.split(arguments)], cwd=STATE, check=True, capture_output=True)


def create() -> None:
    """Makes the CA, its empty revocation list and the server's own certificate."""
    (STATE / "index").touch()
    (STATE / "crlnumber").write_text("01\n")
    (STATE / "ca.cnf").write_text(CA_CONFIG)
    (STATE / "leaf.cnf").write_text(LEAF_EXTENSIONS)
    openssl(
        "req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.pem -subj '/CN=Mock CA'"
        " -days 1825 -addext keyUsage=critical,keyCertSign,cRLSign"
    )
    openssl("ca -config ca.cnf -gencrl -keyfile ca.key -cert ca.pem -out crl.pem")
    openssl(
        "req -new -newkey rsa:2048 -nodes -keyout puppet.key -out puppet.csr -subj /CN=puppet"
        " -addext subjectAltName=DNS:puppet"
    )
    sign("puppet")


def sign(name: str) -> None:
    stem = shlex.quote(name)
    openssl(
        f"x509 -req -in {stem}.csr -out {stem}.pem -CA ca.pem -CAkey ca.key -days 1825"
        " -copy_extensions copy -extfile leaf.cnf"
    )
