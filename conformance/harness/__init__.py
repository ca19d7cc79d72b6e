"""Holds Bunraku against the real Puppet on the same inputs.

`cases` reads the case files. `catalogs` and `scenarios` run the two kinds of case, with either
program. `records` keeps what Puppet gave, and `cli` is the command `conformance/run`. The package
`sites` does the same for whole code bases, and `recorders` renews the answers that the crates'
tests hold. `trials` compares the two on random resources, and `modules` and `forge` on real
modules. All of them get their machines through `lab`.
"""
