//! `dmi`: what the firmware says of the hardware.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

/// SMBIOS numbers them from 1.
#[rustfmt::skip]
const CHASSIS: [&str; 32] = [
    "Other", "", "Desktop", "Low Profile Desktop", "Pizza Box", "Mini Tower", "Tower", "Portable", "Laptop", "Notebook",
    "Hand Held", "Docking Station", "All in One", "Sub Notebook", "Space-Saving", "Lunch Box", "Main System Chassis",
    "Expansion Chassis", "SubChassis", "Bus Expansion Chassis", "Peripheral Chassis", "Storage Chassis",
    "Rack Mount Chassis", "Sealed-Case PC", "Multi-system", "CompactPCI", "AdvancedTCA", "Blade", "Blade Enclosure",
    "Tablet", "Convertible", "Detachable",
];

pub(super) fn resolve(machine: &Machine) -> Value {
    if !machine.exists("/sys/class/dmi") {
        return Value::Undef;
    }
    let dmi = |name| machine.dmi(name);
    let chassis = || {
        let number: usize = dmi("chassis_type")?.parse().ok()?;
        CHASSIS.get(number.checked_sub(1)?).copied()
    };
    record! {
        "bios" => record! {
            "release_date" => dmi("bios_date"),
            "vendor" => dmi("bios_vendor"),
            "version" => dmi("bios_version"),
        },
        "board" => record! {
            "asset_tag" => dmi("board_asset_tag"),
            "manufacturer" => dmi("board_vendor"),
            "product" => dmi("board_name"),
            "serial_number" => dmi("board_serial"),
        },
        "chassis" => record! {
            "asset_tag" => dmi("chassis_asset_tag"),
            "type" => chassis().filter(|name| !name.is_empty()),
        },
        "manufacturer" => dmi("sys_vendor"),
        "product" => record! {
            "name" => dmi("product_name"),
            "serial_number" => dmi("product_serial"),
            "uuid" => dmi("product_uuid"),
            "version" => dmi("product_version"),
        },
    }
}
