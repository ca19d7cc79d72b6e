//! The `zfs_*` and `zpool_*` facts.

use bunraku_value::Value;

use crate::machine::Machine;

fn features(machine: &Machine, tool: &str) -> String {
    machine
        .exists("/sys/module/zfs")
        .then(|| machine.ask(tool, &["upgrade", "-v"]))
        .flatten()
        .unwrap_or_default()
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

fn joined(words: Vec<&str>) -> Value {
    (!words.is_empty()).then(|| words.join(",")).into()
}

pub(super) fn feature_numbers(machine: &Machine, tool: &str) -> Value {
    joined(numbers(&features(machine, tool)))
}

pub(super) fn feature_flags(machine: &Machine) -> Value {
    joined(flags(&features(machine, "zpool")))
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
