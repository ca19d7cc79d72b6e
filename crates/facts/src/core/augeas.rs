//! `augeas`: the version of the library.

use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::record;

pub(super) fn resolve(machine: &Machine) -> Value {
    let from_tool = || {
        let answer = machine.ask("augparse", &["--version"])?;
        answer.split_whitespace().nth(1).map(String::from)
    };
    record! { "version" => from_dpkg(machine).or_else(from_tool) }
}

/// Debian installs the library without its tools, and this is quicker than starting one.
fn from_dpkg(machine: &Machine) -> Option<String> {
    // The status file is large, so it is read only if the package seems to be there.
    if !machine.exists("/usr/share/doc/libaugeas0") {
        return None;
    }
    let status = machine.text("/var/lib/dpkg/status");
    let (_, entry) = status.split_once("Package: libaugeas0\n")?;
    let version = field(entry, "Version", ':')?;
    version.split(['-', '+']).next().map(String::from)
}
