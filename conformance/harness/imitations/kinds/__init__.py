"""Each file has `make`, a function from `Dice` to a `Probe`. One that starts with `_` is shared."""
