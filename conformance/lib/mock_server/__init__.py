"""A stand-in for Puppet Server that misbehaves on request. `mock_start` in mock.sh runs it.

It signs every certificate request, and serves the environments under /case/mock:

    ENV/catalog.json   a list of resources; one with a "class" is put in that class
    ENV/plugins, ENV/pluginfacts, ENV/modules/MODULE   the file server's mounts

Each line of /srv/mock/rules is a kind of request (status, ca, crl, csr, certificate, node,
plugins, pluginfacts, locales, file, catalog, report, facts) and some of these words:

    port=N in=ENV path=TEXT   only on this port, in this environment, with this in the path
    times=N                   only the next N times
    status=N retry_after=S    answer with this status
    environment=A,B           node and catalog: assign these environments in turn
    body=FILE type=MIME       answer with this file
    gzip, chunked             encode the body so
    truncate, drop, stall=S   send half the body, close without an answer, wait first
    location=URL              with status=302 and the like

/srv/mock/asked lists the requests that decide a run's course. The last catalog request, report
and facts are kept beside it as JSON.
"""

from pathlib import Path

CODE = Path("/case/mock")
STATE = Path("/srv/mock")
MOUNTS = ("plugins", "pluginfacts", "locales")
