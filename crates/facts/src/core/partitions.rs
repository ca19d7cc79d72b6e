//! `partitions`, with mapped and loop devices.

use bunraku_value::{Hash, Value};

use super::disks::{size, udev_entry};
use super::mountpoints::mounts;
use crate::machine::{Machine, field};
use crate::tree::{compact, human_size, record};

pub(super) fn resolve(machine: &Machine) -> Value {
    // Each with its folder in sysfs.
    let mut devices = Vec::new();
    for disk in machine.list("/sys/block") {
        let folder = format!("/sys/block/{disk}");
        if machine.exists(&format!("{folder}/device")) {
            let parts = machine
                .list(&folder)
                .into_iter()
                .filter(|name| name.starts_with(&disk));
            devices.extend(parts.map(|name| (format!("/dev/{name}"), format!("{folder}/{name}"))));
        } else if let Some(name) = machine.word(&format!("{folder}/dm/name")) {
            devices.push((format!("/dev/mapper/{name}"), folder));
        } else if machine.exists(&format!("{folder}/loop")) {
            devices.push((format!("/dev/{disk}"), folder));
        }
    }
    let mounts = if devices.is_empty() {
        Vec::new()
    } else {
        mounts(machine)
    };
    let describe = |(device, folder): (String, String)| {
        let bytes = size(machine, &folder);
        let udev = udev_entry(machine, &folder);
        let probed = |key| field(&udev, key, '=');
        let mount = mounts.iter().find(|mount| mount.device == device);
        let partlabel = probed("E:ID_PART_ENTRY_NAME").map(|name| name.replace("\\x20", " "));
        let facts = record! {
            "backing_file" => machine.word(&format!("{folder}/loop/backing_file")),
            "filesystem" => probed("E:ID_FS_TYPE"),
            "label" => probed("E:ID_FS_LABEL"),
            "mount" => mount.map(|mount| mount.path.as_str()),
            "partlabel" => partlabel,
            "parttype" => probed("E:ID_PART_ENTRY_TYPE"),
            "partuuid" => probed("E:ID_PART_ENTRY_UUID"),
            "size" => bytes.map(human_size),
            "size_bytes" => bytes,
            "uuid" => probed("E:ID_FS_UUID"),
        };
        (device, facts)
    };
    compact(devices.into_iter().map(describe).collect::<Hash>())
}
