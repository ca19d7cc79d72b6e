"""The generator of input for what Bunraku imitates of Ruby: patterns, YAML, JSON, formats and more.

Each file of `kinds` makes the probes of one subject from the dice. `machines` has Puppet and
Bunraku evaluate them all in one manifest, through `lib/probe.rb`. `cli` compares the values.
"""
