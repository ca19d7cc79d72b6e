//! `disks`.

use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::{compact, human_size, record};

pub(super) fn resolve(machine: &Machine) -> Value {
    let names = machine
        .list("/sys/block")
        .into_iter()
        .filter(|name| machine.exists(&format!("/sys/block/{name}/device")));
    compact(
        names
            .map(|name| (name.clone(), disk(machine, &format!("/sys/block/{name}"))))
            .collect(),
    )
}

fn disk(machine: &Machine, folder: &str) -> Value {
    let bytes = size(machine, folder);
    let udev = udev_entry(machine, folder);
    record! {
        "model" => machine.word(&format!("{folder}/device/model")),
        "serial" => field(&udev, "E:ID_SERIAL_SHORT", '=').or_else(|| field(&udev, "E:ID_SERIAL", '=')),
        "size" => bytes.map(human_size),
        "size_bytes" => bytes,
        "type" => machine.number(&format!("{folder}/queue/rotational")).map(|spins| if spins == 0 { "ssd" } else { "hdd" }),
        "vendor" => machine.word(&format!("{folder}/device/vendor")),
        "wwn" => field(&udev, "E:ID_WWN_WITH_EXTENSION", '=').or_else(|| field(&udev, "E:ID_WWN", '=')),
    }
}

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
