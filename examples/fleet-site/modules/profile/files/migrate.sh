#!/bin/sh
# Stands for a migration of a database. It fails while the file 'locked' exists.
if [ -e locked ]; then
  echo "cannot migrate to schema $1: the table 'orders' is locked"
  exit 3
fi
touch "schema-$1"
