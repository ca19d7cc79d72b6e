//! `filesystems`: those for block devices that the kernel knows.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::comma_list;

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine.text("/proc/filesystems");
    let mut names: Vec<_> = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("nodev") && *line != "fuseblk")
        .collect();
    names.sort_unstable();
    comma_list(&names)
}
