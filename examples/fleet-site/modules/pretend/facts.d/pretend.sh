#!/bin/sh
# All the agents run on one machine. These made-up facts make them differ, as a real fleet's nodes do.
name=${FLEET_NODE:?}
role=${name%%[0-9]*}
rest=${name#*.}
number=$(printf %s "$name" | cksum | cut -d' ' -f1)
case $((number % 7)) in
  0) os=Ubuntu family=Debian release=24.04 kernel=6.8.0-51-generic ;;
  1) os=Rocky family=RedHat release=9 kernel=5.14.0-503.el9 ;;
  2 | 3) os=Debian family=Debian release=12 kernel=6.1.0-28-amd64 ;;
  *) os=Debian family=Debian release=13 kernel=6.12.9-amd64 ;;
esac
virtual=kvm
[ "$role" != db ] || virtual=physical

cat <<FACTS
role: $role
datacenter: ${rest%%.*}
virtual: $virtual
kernelrelease: $kernel
processors: { count: $((2 << number % 4)) }
networking: { fqdn: $name, hostname: ${name%%.*}, ip: 192.0.2.$((number % 250 + 1)) }
os: { name: $os, family: $family, architecture: amd64, release: { major: "$release", full: "$release" } }
FACTS
