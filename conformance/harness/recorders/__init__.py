"""Makes the answers and digests that the crates hold again, from their origins.

`functions` and `templates` ask the real Puppet and Ruby in the lab, `digests` reads releases of
modules, and `cli` is the command `conformance/record`.
"""

from ..lab import CONFORMANCE

CRATES = CONFORMANCE.parent / "crates"
