"""Two clients ask the lab machine's server for a catalog for each serial number.

    ask.py FIRST LAST FACTS.json

The number is the fact `serial`, and a catalog that does not hold "request NUMBER" is wrong.
"""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from catalog_client import Client


def main() -> None:
    first, last, facts_file = sys.argv[1:]
    authority = Path("/srv/puppet/ca/ca_crt.pem")
    client = Client("node.example.test", authority, Path("/srv/nodes/node/ssl"))
    # The form is encoded once, so that the clients take little of the server's CPU.
    form = client.form(json.loads(Path(facts_file).read_text()) | {"serial": "SERIAL"})

    def is_answered(serial: int) -> bool:
        catalog = client.catalog(form.replace("SERIAL", str(serial)))
        return f'"request {serial}"'.encode() in catalog

    with ThreadPoolExecutor(2) as pool:
        if not all(pool.map(is_answered, range(int(first), int(last) + 1))):
            sys.exit("the server gave a wrong catalog")


if __name__ == "__main__":
    main()
