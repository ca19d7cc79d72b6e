//! `load_averages`.

use bunraku_value::Value;

use crate::machine::Machine;
use crate::tree::compact;

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine.text("/proc/loadavg");
    compact(
        ["1m", "5m", "15m"]
            .into_iter()
            .zip(text.split(' ').map(|load| load.parse::<f64>().ok()))
            .collect(),
    )
}
