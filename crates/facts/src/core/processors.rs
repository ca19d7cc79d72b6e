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
    // How many processors a hexadecimal mask of the first one names.
    let members = |name| {
        let mask = topology(0, name)?;
        let digits = mask.chars().filter_map(|digit| digit.to_digit(16));
        Some(digits.map(u32::count_ones).sum::<u32>())
    };
    let threads = members("thread_siblings");
    let cores = members("core_siblings").and_then(|all| all.checked_div(threads?));
    // Distributions patch `uname -p` in different ways, so only it knows its answer.
    let isa = machine.ask("uname", &["-p"]);
    let megahertz = field(&text, "cpu MHz", ':').and_then(|speed| speed.parse().ok());
    record! {
        "cores" => cores,
        "count" => count,
        "extensions" => extensions(isa.as_deref(), &text),
        "isa" => isa.as_deref(),
        "models" => each("model name").collect::<Value>(),
        "physicalcount" => sockets,
        "speed" => megahertz.map(human_speed),
        "threads" => threads,
    }
}

/// The instruction set, and on x86-64 each level whose flags the processor has.
fn extensions(isa: Option<&str>, cpuinfo: &str) -> Value {
    let mut names = Vec::from_iter(isa.map(String::from));
    if isa == Some("x86_64") {
        let flags: Set<_> = field(cpuinfo, "flags", ':')
            .unwrap_or_default()
            .split(' ')
            .collect();
        for (level, needed) in (1..).zip(LEVELS) {
            if needed.split(' ').all(|flag| flags.contains(flag)) {
                names.push(format!("x86_64-v{level}"));
            }
        }
    }
    names.into_iter().collect()
}

fn human_speed(megahertz: f64) -> String {
    if megahertz < 1000.0 {
        format!("{megahertz:.2} MHz")
    } else {
        format!("{:.2} GHz", megahertz / 1000.0)
    }
}
