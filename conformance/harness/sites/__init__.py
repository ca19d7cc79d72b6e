"""Holds Bunraku against Puppet on whole public sites, from checkouts that the user supplies.

`wikimedia` and `miraheze` each describe a `Site`: its files as its real server has them, and its
nodes' facts. `workspace` puts that into a lab machine, where `check` compares catalogs and
`timing` compares CPU time. `cli` is the command `conformance/site`.
"""
