//! What a site's own Ruby and programs cost a compile. Bunraku can't make those quicker, so it says
//! which they are. They are slow enough to be timed in every compile.

use std::fmt;
use std::time::Duration;

use bunraku_base::{Map, Str};
use bunraku_ruby::Request;

/// How many of the dearest a profile shows.
const ROWS: usize = 8;

/// A kind of work that is done outside this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Outside {
    Function,
    Backend,
    Template,
    Program,
    /// Starting Ruby, and loading a plugin's declarations.
    Loading,
}

impl Outside {
    pub fn name(self) -> &'static str {
        match self {
            Self::Function => "function",
            Self::Backend => "backend",
            Self::Template => "template",
            Self::Program => "program",
            Self::Loading => "loading",
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Self::Function => {
                "call it once and keep its result in a variable, or write it in the Puppet language"
            }
            Self::Backend => {
                "it is asked for each key; a data_hash backend is asked once for each file, and \
                 yaml_data needs no Ruby"
            }
            Self::Template => "rewrite the line that 'In Ruby' names, or write the template in EPP",
            Self::Program => {
                "it starts anew each time; keep its answer in Hiera, or ask it less often"
            }
            Self::Loading => "a server pays this once, and not for each catalog",
        }
    }

    /// The kind of a request to Ruby, and the function or template that it runs.
    pub(crate) fn of(request: &Request<'_>) -> (Self, Str) {
        match request {
            Request::CallFunction { function, .. }
            | Request::CallLegacyFunction { function, .. } => {
                (Self::Function, function.name.into())
            }
            Request::CallBlock { .. } => (Self::Function, "(a block)".into()),
            Request::AskBackend { function, .. } | Request::BackendFileData { function, .. } => {
                (Self::Backend, function.name.into())
            }
            Request::RenderTemplate { file, .. } => {
                let name = file.map_or("(inline)".into(), |file| file.to_string_lossy());
                (Self::Template, name.as_ref().into())
            }
            _ => (Self::Loading, "plugins".into()),
        }
    }
}

/// The calls of one function, backend, template or program.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub calls: u64,
    /// Without the work that it asked of the compile.
    pub time: Duration,
}

/// By kind and name. It prints as a table of the dearest, with what to do about them.
#[derive(Debug, Default)]
pub struct Costs(Map<(Outside, Str), Cost>);

impl Costs {
    pub(crate) fn add(&mut self, kind: Outside, name: Str, time: Duration) {
        let cost = self.0.entry((kind, name)).or_default();
        cost.calls += 1;
        cost.time += time;
    }

    /// The dearest first.
    pub fn sorted(&self) -> Vec<(Outside, &str, Cost)> {
        let all = self.0.iter();
        let mut all = Vec::from_iter(all.map(|((kind, name), cost)| (*kind, name.as_str(), *cost)));
        all.sort_by_key(|(kind, name, cost)| (std::cmp::Reverse(cost.time), *kind, *name));
        all
    }
}

impl fmt::Display for Costs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = |time: Duration| time.as_secs_f64() * 1000.0;
        let total = milliseconds(self.0.values().map(|cost| cost.time).sum());
        write!(f, "The site's own Ruby and programs: {total:.2} ms")?;
        let mut advised = Vec::new();
        for (kind, name, Cost { calls, time }) in self.sorted().into_iter().take(ROWS) {
            let time = milliseconds(time);
            write!(f, "\n  {time:>9.2} ms {calls:>7} × {} {name}", kind.name())?;
            if !advised.contains(&kind) {
                write!(f, "\n{:25}{}", "", kind.advice())?;
                advised.push(kind);
            }
        }
        Ok(())
    }
}
