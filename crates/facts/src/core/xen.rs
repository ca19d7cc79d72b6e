//! `xen`: the guests of a Xen host.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

pub(super) fn is_control_domain(machine: &Machine) -> bool {
    machine.text("/proc/xen/capabilities").contains("control_d")
}

pub(super) fn resolve(machine: &Machine) -> Value {
    if !is_control_domain(machine) {
        return Value::Undef;
    }
    let Some(table) = machine.ask("xl", &["list"]) else {
        return Value::Undef;
    };
    let names = table
        .lines()
        .skip(1)
        .filter_map(|line| line.split_whitespace().next());
    record! { "domains" => names.filter(|name| *name != "Domain-0").collect::<Value>() }
}
