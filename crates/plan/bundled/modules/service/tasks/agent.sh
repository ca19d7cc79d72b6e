#!/bin/sh
# Where a target has an agent, Bolt's task gives its results in other words, which plans compare.
# shellcheck disable=SC2154 # The parameters are in the environment.
exec sh "$PT__installdir/service/tasks/linux.sh" agent
