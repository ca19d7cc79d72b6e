"""The names of the methods of Puppet's providers, which the Ruby host holds children against."""

import subprocess
import textwrap

from ..lab import LAB, Machine
from . import CRATES

TABLE = CRATES / "ruby" / "ruby" / "puppet" / "provider" / "inner_methods.rb"
BUILT_IN = {
    "cron": "crontab",
    "exec": "posix shell",
    "group": "groupadd",
    "host": "parsed",
    "mount": "parsed",
    "package": "apt dnf dnfmodule dpkg gem pacman pip pip2 pip3 puppet_gem rpm yum zypper",
    "selboolean": "getsetsebool",
    "selmodule": "semodule",
    "service": "base debian init openrc redhat service systemd",
    "ssh_authorized_key": "parsed",
    "sshkey": "parsed",
    "user": "useradd",
    "yumrepo": "inifile",
}
HEAD = """# frozen_string_literal: true

module Puppet
  class Provider
    # The methods of Puppet's own providers. Those of the class begin with a dot.
    # `conformance/record interfaces` writes this file.
    INNER_METHODS = {
"""
FOOT = "\n    }.freeze\n  end\nend\n"
INDENT = " " * 8


def record() -> None:
    pairs = [f"{kind}/{name}" for kind, names in BUILT_IN.items() for name in names.split()]
    command = Machine(readable=[LAB]).command_line(["ruby", LAB / "inner_methods.rb", *pairs])
    entries = []
    for line in subprocess.check_output(command, text=True).splitlines():
        pair, _, names = line.partition(" ")
        words = textwrap.fill(names, 120, initial_indent=INDENT, subsequent_indent=INDENT)
        entries.append(f"      '{pair}' => %w[\n{words}\n      ]")
    TABLE.write_text(HEAD + ",\n".join(entries) + FOOT)
