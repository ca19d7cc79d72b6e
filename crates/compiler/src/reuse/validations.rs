//! Code that has `systemd-analyze` validate a timer's schedule, and drops what it prints.
//!
//! Whether a schedule is valid depends on its text and on the program alone. So one that has passed
//! need not be shown to the same program again. What it prints depends on the clock, and is not kept.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use bunraku_base::{Set, Str};
use bunraku_system::Stamp;
use bunraku_value::Value;
use parking_lot::Mutex;

use crate::function::Function;
use crate::{Compiler, Flow};

const PROGRAMS: [&str; 2] = ["/usr/bin/systemd-analyze", "/bin/systemd-analyze"];
/// Facts may go into a schedule.
const COUNT_LIMIT: usize = 100_000;
const LENGTH_LIMIT: usize = 200;

/// The schedules that have passed, each with the program that said so. No environment has a part in
/// that, so all share them.
static PASSED: LazyLock<Mutex<Set<(Stamp, Str)>>> = LazyLock::new(Mutex::default);

/// The program and the schedule, if `generate` with these arguments only validates that.
fn validation(arguments: &[Value]) -> Option<(&Path, &Str)> {
    let [Value::Str(program), Value::Str(verb), Value::Str(schedule)] = arguments else {
        return None;
    };
    let is_option = schedule.starts_with('-');
    let is_known = PROGRAMS.contains(&program.as_str()) && verb == "calendar" && !is_option;
    (is_known && schedule.len() <= LENGTH_LIMIT && !may_name_a_time_zone(schedule))
        .then_some((Path::new(program.as_str()), schedule))
}

/// A zone stands last, and is valid only while the machine has its file.
fn may_name_a_time_zone(schedule: &str) -> bool {
    let last_word = schedule.rsplit_once(' ').map(|(_, word)| word);
    last_word.is_some_and(|word| word != "UTC" && !word.contains([':', '*']))
}

/// A script in systemd's place might do anything.
fn is_compiled(program: &Path) -> bool {
    let mut start = [0; 4];
    let read = File::open(program).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"\x7fELF"
}

impl Compiler {
    /// A call of `generate` whose value no code gets.
    pub(crate) fn generate_for_its_status(&mut self, arguments: &[Value]) -> Flow<Value> {
        let Some((program, schedule)) = validation(arguments) else {
            return self.call_function("generate", arguments, None);
        };
        let may_reuse = self.environment.options.native
            && self.is_built_in("generate")?
            && self.is_built_in("each")?;
        let stamp = Stamp::of(program).ok();
        let key = stamp
            .filter(|stamp| may_reuse && stamp.is_settled())
            .map(|stamp| (stamp, schedule.clone()));
        if key.as_ref().is_some_and(|key| PASSED.lock().contains(key)) {
            return Ok(Value::Undef);
        }
        let printed = self.call_function("generate", arguments, None)?;
        if let Some(key) = key
            && is_compiled(program)
        {
            let mut passed = PASSED.lock();
            if passed.len() >= COUNT_LIMIT {
                passed.clear();
            }
            passed.insert(key);
        }
        Ok(printed)
    }

    /// The main manifest, or a spec, may define a function of any name.
    fn is_built_in(&mut self, function: &str) -> Flow<bool> {
        Ok(matches!(self.function(function)?, Function::Builtin(_)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_validation(words: [&str; 3]) -> bool {
        validation(&words.map(Value::from)).is_some()
    }

    #[test]
    fn only_a_schedule_that_depends_on_nothing_else_is_remembered() {
        let of = |schedule| is_validation([PROGRAMS[0], "calendar", schedule]);
        for schedule in ["daily", "Mon *-*-* 04:00:00", "*:0/15", "12:00 UTC"] {
            assert!(of(schedule), "{schedule}");
        }
        for schedule in ["12:00 US/Eastern", "daily CET", "--version"] {
            assert!(!of(schedule), "{schedule}");
        }
        assert!(!is_validation([PROGRAMS[0], "verify", "a.timer"]));
        assert!(!is_validation([
            "/opt/systemd-analyze",
            "calendar",
            "daily"
        ]));
    }
}
