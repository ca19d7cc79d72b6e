//! `disks`.

use bunraku_value::{Hash, Value};

use crate::machine::{Machine, field};
use crate::tree::{compact, human_size, record};

pub(super) fn resolve(machine: &Machine) -> Value {
    let mut disks = Hash::default();
    for name in machine.list("/sys/block") {
        let folder = format!("/sys/block/{name}");
        if machine.exists(&format!("{folder}/device")) {
            disks.insert(name, disk(machine, &folder));
        }
    }
    compact(disks)
}

fn disk(machine: &Machine, folder: &str) -> Value {
    let bytes = size(machine, folder);
    let udev = udev_entry(machine, folder);
    let probed = |key| field(&udev, key, '=');
    let rotational = machine.number(&format!("{folder}/queue/rotational"));
    record! {
        "model" => machine.word(&format!("{folder}/device/model")),
        "serial" => probed("E:ID_SERIAL_SHORT").or_else(|| probed("E:ID_SERIAL")),
        "size" => bytes.map(human_size),
        "size_bytes" => bytes,
        "type" => rotational.map(|spins| if spins == 0 { "ssd" } else { "hdd" }),
        "vendor" => machine.word(&format!("{folder}/device/vendor")),
        "wwn" => probed("E:ID_WWN_WITH_EXTENSION").or_else(|| probed("E:ID_WWN")),
    }
}

/// In bytes. The kernel counts in sectors of 512, whatever the device's own are.
pub(super) fn size(machine: &Machine, folder: &str) -> Option<i64> {
    machine.number(&format!("{folder}/size"))?.checked_mul(512)
}

/// What udev has found out about a block device, so that no probe need read the device.
pub(super) fn udev_entry(machine: &Machine, folder: &str) -> String {
    let numbers = machine.word(&format!("{folder}/dev"));
    numbers
        .map(|numbers| machine.text(&format!("/run/udev/data/b{numbers}")))
        .unwrap_or_default()
}
