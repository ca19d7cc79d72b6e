//! `system_uptime`.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::record;

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine.text("/proc/uptime");
    let Some(Ok(seconds)) = text.split('.').next().map(str::parse::<i64>) else {
        return Value::Undef;
    };
    let hours = seconds / 3600;
    let days = seconds / 86_400;
    let uptime = match days {
        0 => format!("{hours}:{:02} hours", seconds / 60 % 60),
        1 => "1 day".into(),
        _ => format!("{days} days"),
    };
    record! { "days" => days, "hours" => hours, "seconds" => seconds, "uptime" => uptime }
}
