//! Where the time of a compile went.

use std::fmt;
use std::time::{Duration, Instant};

use bunraku_base::{Map, OrderedMap, Str};

use crate::Compiler;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Work {
    Class,
    DefinedType,
    Function,
    Template,
    Lookup,
    Loading,
}

const HEADINGS: [(Work, &str); 6] = [
    (Work::Class, "Classes"),
    (Work::DefinedType, "Defined types"),
    (Work::Function, "Functions"),
    (Work::Template, "Templates"),
    (Work::Lookup, "Lookups"),
    (Work::Loading, "Reading and parsing"),
];
/// How many of the slowest are shown under each heading.
const ROWS: usize = 12;

/// The time of a compile, by kind of work and by name. It prints as a table.
#[derive(Debug, Default)]
pub struct Profile {
    spent: Map<(Work, Str), Spent>,
    /// The time of the pieces inside the current one.
    inner: Duration,
    /// By what ran.
    in_ruby: OrderedMap<String, InRuby>,
}

#[derive(Debug, Default)]
struct Spent {
    count: usize,
    /// Without the time of other pieces of work inside it.
    time: Duration,
}

#[derive(Debug)]
struct InRuby {
    why: String,
    count: usize,
}

/// Fills a profile, if one is wanted.
#[derive(Default)]
pub(crate) struct Profiler(pub Option<Profile>);

/// A piece of work that has started.
struct Timer {
    start: Instant,
    /// The time of the earlier pieces inside the same outer one.
    siblings: Duration,
}

impl Profiler {
    #[inline]
    fn start(&mut self) -> Option<Timer> {
        let siblings = std::mem::take(&mut self.0.as_mut()?.inner);
        Some(Timer {
            start: Instant::now(),
            siblings,
        })
    }

    fn stop(&mut self, timer: Timer, work: Work, name: &str) {
        let Some(profile) = &mut self.0 else { return };
        let elapsed = timer.start.elapsed();
        let spent = profile.spent.entry((work, name.into())).or_default();
        spent.count += 1;
        spent.time += elapsed.saturating_sub(profile.inner);
        profile.inner = timer.siblings + elapsed;
    }

    /// Counts something that ran in Ruby. The first reason is kept.
    pub fn note_ruby(&mut self, what: fmt::Arguments<'_>, why: &str) {
        let Some(profile) = &mut self.0 else { return };
        let first = || InRuby {
            why: why.to_owned(),
            count: 0,
        };
        profile
            .in_ruby
            .entry(what.to_string())
            .or_insert_with(first)
            .count += 1;
    }
}

impl Compiler {
    #[inline]
    pub(crate) fn timed<T>(
        &mut self,
        work: Work,
        name: &str,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let timer = self.profiler.start();
        let result = run(self);
        if let Some(timer) = timer {
            self.profiler.stop(timer, work, name);
        }
        result
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
        for (work, heading) in HEADINGS {
            let mut rows: Vec<_> = self
                .spent
                .iter()
                .filter(|((kind, _), _)| *kind == work)
                .collect();
            rows.sort_by_key(|&((_, name), spent)| (std::cmp::Reverse(spent.time), name));
            let total = milliseconds(rows.iter().map(|(_, spent)| spent.time).sum());
            writeln!(f, "{heading}: {total:.2} ms in {}", rows.len())?;
            for ((_, name), Spent { count, time }) in rows.into_iter().take(ROWS) {
                writeln!(f, "  {:>9.2} ms {count:>7} × {name}", milliseconds(*time))?;
            }
        }
        if self.in_ruby.is_empty() {
            return write!(f, "In Ruby: nothing");
        }
        write!(f, "In Ruby: {}", self.in_ruby.len())?;
        for (what, InRuby { why, count }) in &self.in_ruby {
            write!(f, "\n  {count:>7} × {what}: {why}")?;
        }
        Ok(())
    }
}
