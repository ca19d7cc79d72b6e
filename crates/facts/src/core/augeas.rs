//! `augeas`: the version of the library.

use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::record;

pub(super) fn resolve(machine: &Machine) -> Value {
    let from_tool = || {
        Some(
            machine
                .ask("augparse", &["--version"])?
                .split_whitespace()
                .nth(1)?
                .to_owned(),
        )
    };
    record! { "version" => from_dpkg(machine).or_else(from_tool) }
}

/// Debian installs the library without its tools, and this is quicker than starting one.
fn from_dpkg(machine: &Machine) -> Option<String> {
    let status = machine
        .exists("/usr/share/doc/libaugeas0")
        .then(|| machine.text("/var/lib/dpkg/status"))?;
    let (_, entry) = status.split_once("Package: libaugeas0\n")?;
    Some(
        field(entry, "Version", ':')?
            .split(['-', '+'])
            .next()?
            .to_owned(),
    )
}
