//! `os.selinux`.

use bunraku_value::Value;

use super::mountpoints::mounts;
use crate::machine::{Machine, field};
use crate::tree::record;

pub(super) fn resolve(machine: &Machine) -> Value {
    let disabled = || record! { "enabled" => false };
    let Some(config) = machine.word("/etc/selinux/config") else {
        return disabled();
    };
    let mounts = mounts(machine);
    let Some(mount) = mounts.iter().find(|mount| mount.filesystem == "selinuxfs") else {
        return disabled();
    };
    let enforced = machine.number(&format!("{}/enforce", mount.path)) == Some(1);
    record! {
        "config_mode" => field(&config, "SELINUX", '='),
        "config_policy" => field(&config, "SELINUXTYPE", '='),
        "current_mode" => if enforced { "enforcing" } else { "permissive" },
        "enabled" => true,
        "enforced" => enforced,
        "policy_version" => machine.word(&format!("{}/policyvers", mount.path)),
    }
}
