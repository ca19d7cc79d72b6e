//! `processors`.

use bunraku_base::Set;
use bunraku_value::Value;

use crate::machine::{Machine, field};
use crate::tree::record;

/// The flags that each level of x86-64 needs.
const LEVELS: [&str; 4] = [
    "cmov cx8 fpu fxsr lm mmx syscall sse2",
    "cx16 lahf_lm popcnt sse4_1 sse4_2 ssse3",
    "abm avx avx2 bmi1 bmi2 f16c fma movbe xsave",
    "avx512f avx512bw avx512cd avx512dq avx512vl",
];

pub(super) fn resolve(machine: &Machine) -> Value {
    let text = machine.text("/proc/cpuinfo");
    let each = |key| text.lines().filter_map(move |line| field(line, key, ':'));
    let count = each("processor").count();
    let topology = |cpu: usize, name| {
        machine.word(&format!("/sys/devices/system/cpu/cpu{cpu}/topology/{name}"))
    };
    let mut sockets = each("physical id").collect::<Set<_>>().len();
    if sockets == 0 {
        sockets = (0..count)
            .filter_map(|cpu| topology(cpu, "physical_package_id"))
            .collect::<Set<_>>()
            .len();
    }
    let members = |name| {
        Some(
            topology(0, name)?
                .chars()
                .filter_map(|digit| digit.to_digit(16))
                .map(u32::count_ones)
                .sum::<u32>(),
        )
    };
    let threads = members("thread_siblings");
    // Distributions patch `uname -p` in different ways, so only it knows its answer.
    let isa = machine.ask("uname", &["-p"]);
    let flags: Set<_> = field(&text, "flags", ':')
        .unwrap_or_default()
        .split(' ')
        .collect();
    let levels = (1..)
        .zip(LEVELS)
        .filter(|(_, needed)| needed.split(' ').all(|flag| flags.contains(flag)));
    let levels = levels
        .filter(|_| isa.as_deref() == Some("x86_64"))
        .map(|(level, _)| format!("x86_64-v{level}"));
    record! {
        "cores" => members("core_siblings").zip(threads).and_then(|(all, threads)| all.checked_div(threads)),
        "count" => count,
        "extensions" => isa.iter().cloned().chain(levels).collect::<Value>(),
        "isa" => isa.as_deref(),
        "models" => each("model name").collect::<Value>(),
        "physicalcount" => sockets,
        "speed" => field(&text, "cpu MHz", ':').and_then(|speed| speed.parse::<f64>().ok()).map(|megahertz| {
            if megahertz < 1000.0 { format!("{megahertz:.2} MHz") } else { format!("{:.2} GHz", megahertz / 1000.0) }
        }),
        "threads" => threads,
    }
}
