//! `memory`.

use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::{human_size, record};

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine.text("/proc/meminfo");
    let bytes = |key| {
        field(&text, key, ':')?
            .trim_end_matches(" kB")
            .parse::<i64>()
            .ok()?
            .checked_mul(1024)
    };
    // Old kernels lack the first.
    let available = bytes("MemAvailable").or_else(|| {
        ["MemFree", "Buffers", "Cached"]
            .into_iter()
            .map(bytes)
            .sum()
    });
    record! {
        "swap" => usage(bytes("SwapTotal"), bytes("SwapFree")),
        "system" => usage(bytes("MemTotal"), available),
    }
}

fn usage(total: Option<i64>, available: Option<i64>) -> Value {
    let (Some(total @ 1..), Some(available)) = (total, available) else {
        return Value::Undef;
    };
    let used = total - available;
    record! {
        "available" => human_size(available),
        "available_bytes" => available,
        "capacity" => format!("{:.2}%", 100.0 * used as f64 / total as f64),
        "total" => human_size(total),
        "total_bytes" => total,
        "used" => human_size(used),
        "used_bytes" => used,
    }
}
