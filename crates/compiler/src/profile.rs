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
const ROWS: usize = 12;

#[derive(Debug, Default)]
pub struct Profile {
    /// The count and the time of each piece of work, without the time of other pieces inside it.
    spent: Map<(Work, Str), (usize, Duration)>,
    /// The time of the pieces inside the current one.
    inner: Duration,
    /// What ran in Ruby, with the reason and the count.
    in_ruby: OrderedMap<String, (String, usize)>,
}

impl Compiler {
    #[inline]
    pub(crate) fn timed<T>(
        &mut self,
        work: Work,
        name: &str,
        run: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self
            .profile
            .as_mut()
            .map(|profile| (std::mem::take(&mut profile.inner), Instant::now()));
        let result = run(self);
        if let (Some(profile), Some((siblings, start))) = (&mut self.profile, outer) {
            let elapsed = start.elapsed();
            let (count, time) = profile.spent.entry((work, name.into())).or_default();
            *count += 1;
            *time += elapsed.saturating_sub(profile.inner);
            profile.inner = siblings + elapsed;
        }
        result
    }

    pub(crate) fn note_ruby(&mut self, what: fmt::Arguments<'_>, why: &str) {
        if let Some(profile) = &mut self.profile {
            profile
                .in_ruby
                .entry(what.to_string())
                .or_insert_with(|| (why.to_owned(), 0))
                .1 += 1;
        }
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
            rows.sort_by_key(|&((_, name), (_, time))| (std::cmp::Reverse(*time), name));
            let total = rows.iter().map(|(_, (_, time))| *time).sum();
            writeln!(
                f,
                "{heading}: {:.2} ms in {}",
                milliseconds(total),
                rows.len()
            )?;
            for ((_, name), (count, time)) in rows.into_iter().take(ROWS) {
                writeln!(f, "  {:>9.2} ms {count:>7} × {name}", milliseconds(*time))?;
            }
        }
        write!(
            f,
            "In Ruby: {}",
            if self.in_ruby.is_empty() {
                "nothing".into()
            } else {
                self.in_ruby.len().to_string()
            }
        )?;
        self.in_ruby
            .iter()
            .try_for_each(|(what, (why, count))| write!(f, "\n  {count:>7} × {what}: {why}"))
    }
}
