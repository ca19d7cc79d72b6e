//! `os.selinux`.

use bunraku_value::Value;

use super::mountpoints::mounts;
use crate::machine::{Machine, field};
use crate::tree::record;

pub(super) fn resolve(machine: &Machine) -> Value {
    let config = machine.word("/etc/selinux/config");
    let mount = config.as_ref().and_then(|_| {
        mounts(machine)
            .into_iter()
            .find(|mount| mount.filesystem == "selinuxfs")
    });
    let (Some(config), Some(mount)) = (config, mount) else {
        return record! { "enabled" => false };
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
