"""The generator of differences: random resources, applied by Puppet and by Bunraku.

Each file of `kinds` makes the trials of one subject from the `dice`. `batches` has a machine apply
many trials in one catalog, through `lib/run_trials.py`. `cli` compares what came of each trial.
"""
