//! The `zfs_*` and `zpool_*` facts.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::comma_list;

/// What `zfs` or `zpool` lists as supported. Not asked without the kernel module, which the tools
/// would try to load.
fn features(machine: &Machine, tool: &str) -> String {
    if !machine.exists("/sys/module/zfs") {
        return String::new();
    }
    machine.ask(tool, &["upgrade", "-v"]).unwrap_or_default()
}

fn numbers(features: &str) -> Vec<&str> {
    let first_words = features
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    first_words
        .filter(|word| word.parse::<u32>().is_ok())
        .collect()
}

fn flags(features: &str) -> Vec<&str> {
    let names = features
        .lines()
        .map(|line| line.trim_end_matches("(read-only compatible)").trim_end());
    let is_name = |name: &&str| {
        name.bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_')
    };
    names
        .filter(|name| !name.is_empty())
        .filter(is_name)
        .collect()
}

pub(super) fn feature_numbers(machine: &Machine, tool: &str) -> Value {
    comma_list(&numbers(&features(machine, tool)))
}

pub(super) fn feature_flags(machine: &Machine) -> Value {
    comma_list(&flags(&features(machine, "zpool")))
}

/// Pools with feature flags all have the version 5000.
pub(super) fn version(machine: &Machine, tool: &str) -> Value {
    let features = features(machine, tool);
    if tool == "zpool" && !flags(&features).is_empty() {
        "5000".into()
    } else {
        numbers(&features).pop().into()
    }
}
