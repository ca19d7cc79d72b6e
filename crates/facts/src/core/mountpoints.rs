//! `mountpoints`.

use bunraku_system::DiskSpace;
use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::{capacity, compact, human_size, record};

pub(super) struct Mount {
    pub device: String,
    pub path: String,
    pub filesystem: String,
    options: String,
}

pub(super) fn mounts(machine: &Machine) -> Vec<Mount> {
    let unescape = |text: &str| {
        text.replace("\\040", " ")
            .replace("\\011", "\t")
            .replace("\\012", "\n")
            .replace("\\134", "\\")
    };
    let parse = |line: &str| {
        let mut words = line.split(' ').map(unescape);
        let device = words.next()?;
        let device = if device == "/dev/root" {
            root_device(machine).unwrap_or(device)
        } else {
            device
        };
        Some(Mount {
            device,
            path: words.next()?,
            filesystem: words.next()?,
            options: words.next()?,
        })
    };
    machine
        .text("/proc/self/mounts")
        .lines()
        .filter_map(parse)
        .collect()
}

/// The device that `/dev/root` stands for, from the kernel's command line.
fn root_device(machine: &Machine) -> Option<String> {
    let command_line = machine.text("/proc/cmdline");
    let root = command_line
        .split_whitespace()
        .find_map(|word| word.strip_prefix("root="))?;
    let Some((kind, name)) = root.split_once('=') else {
        return Some(root.into());
    };
    let device = machine
        .path(&format!("/dev/disk/by-{}/{name}", kind.to_lowercase()))
        .read_link()
        .ok()?;
    Some(format!("/dev/{}", device.file_name()?.to_string_lossy()))
}

pub(super) fn resolve(machine: &Machine) -> Value {
    let is_kernels =
        |mount: &Mount| mount.path.starts_with("/proc") || mount.path.starts_with("/sys");
    let shown = |mount: &Mount| {
        mount.filesystem != "autofs" && (mount.filesystem == "tmpfs" || !is_kernels(mount))
    };
    compact(
        mounts(machine)
            .into_iter()
            .filter(shown)
            .map(|mount| (mount.path.clone(), describe(machine, mount)))
            .collect(),
    )
}

fn describe(machine: &Machine, mount: Mount) -> Value {
    let space = DiskSpace::at(&machine.path(&mount.path)).unwrap_or_default();
    let [size, free, available] = [space.size, space.free, space.available].map(i128::from);
    let used = size - free;
    record! {
        "available" => human_size(available),
        "available_bytes" => Value::integer(available),
        "capacity" => capacity(used, used + available),
        "device" => mount.device,
        "filesystem" => mount.filesystem,
        "options" => mount.options.split(',').collect::<Value>(),
        "size" => human_size(size),
        "size_bytes" => Value::integer(size),
        "used" => human_size(used),
        "used_bytes" => Value::integer(used),
    }
}
