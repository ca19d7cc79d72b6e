//! One question to systemd about all services of the catalog, where Puppet asks about each.
//!
//! The answer holds until the run changes anything, or the folders change in which systemd keeps
//! that state, whoever changes them. Whatever it does not settle is asked about by itself.

use std::path::Path;

use bunraku_base::{Map, OrderedSet, Str, str_format};
use bunraku_system::{Command, Stamp};

use crate::Context;
use crate::execute::Execute;

/// With fewer services, it would save nothing.
const FEWEST_UNITS: usize = 5;
/// Keeps the command line short.
const UNIT_LIMIT: usize = 1000;
/// In a run that keeps changing things, each survey would be out of date at once.
const SURVEY_LIMIT: usize = 4;
/// systemd keeps a link here for each service that runs, but none for other kinds of unit.
const RUNNING_SERVICES: &str = "/run/systemd/units";
/// Units are enabled and masked by links in these, and in the folders inside them.
const LINK_FOLDERS: [&str; 2] = ["/etc/systemd/system", "/run/systemd/system"];
const UNIT_KINDS: [&str; 11] = [
    "automount",
    "device",
    "mount",
    "path",
    "scope",
    "service",
    "slice",
    "socket",
    "swap",
    "target",
    "timer",
];

/// What systemd is asked about a unit.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Topic {
    Activity,
    Enablement,
}

/// The run's cache.
#[derive(Default)]
struct Surveys(Map<Topic, Survey>);

#[derive(Default)]
struct Survey {
    /// How many have been taken.
    count: usize,
    /// The run's changes by then, and the topic's stamps.
    moment: Option<(usize, Vec<Stamp>)>,
    states: Map<Str, Str>,
}

/// As systemd completes it. `None` for a name that it would escape, or take for a pattern.
fn unit_name(name: &str) -> Option<Str> {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ":_.@-".contains(letter);
    if name.is_empty() || name.contains("@.") || name.ends_with('@') || !name.chars().all(is_plain)
    {
        return None;
    }
    Some(match name.rsplit_once('.') {
        Some((_, kind)) if UNIT_KINDS.contains(&kind) => name.into(),
        _ => str_format!("{name}.service"),
    })
}

fn declared_units(cx: &Context) -> Vec<Str> {
    let services = cx.resources.all().iter();
    let services = services.filter(|declared| declared.type_name == "service");
    let names = services.filter_map(|declared| unit_name(&declared.name("name").ok()?));
    let units = OrderedSet::from_iter(names).into_iter();
    units.take(UNIT_LIMIT).collect()
}

impl Topic {
    /// What changes with the state of any unit that is surveyed. `None` if nothing would show it.
    fn stamps(self) -> Option<Vec<Stamp>> {
        if self == Self::Activity {
            return Some(vec![Stamp::of(Path::new(RUNNING_SERVICES)).ok()?]);
        }
        let mut stamps = Vec::new();
        for folder in LINK_FOLDERS.map(Path::new) {
            stamps.extend(Stamp::of(folder));
            for entry in folder.read_dir().into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    stamps.extend(Stamp::of(&entry.path()));
                }
            }
        }
        Some(stamps)
    }

    /// The states that mean the same, and have the same exit status, in every version of systemd.
    fn plain_states(self) -> &'static [&'static str] {
        match self {
            Self::Activity => &["active", "inactive", "failed"],
            Self::Enablement => &["enabled", "disabled", "static", "masked"],
        }
    }

    /// `None` if systemd's answer is of no use. Each unit's own question will then show why.
    fn ask(self, units: &[Str], cx: &Context) -> Option<Map<Str, Str>> {
        let question = |words: &[&str]| {
            let command = Command::of(words).args(units.iter().map(Str::as_str));
            Some(command.query(cx).ok()?.text())
        };
        match self {
            Self::Activity => {
                let answer = question(&["systemctl", "is-active", "--"])?;
                let states = Vec::from_iter(answer.lines().map(Str::from));
                (states.len() == units.len()).then(|| units.iter().cloned().zip(states).collect())
            }
            // `is-enabled` would answer for init scripts first, and so out of order.
            Self::Enablement => {
                let words = [
                    "systemctl",
                    "list-unit-files",
                    "--full",
                    "--no-legend",
                    "--",
                ];
                let entry = |line: &str| {
                    let mut words = line.split_whitespace().map(Str::from);
                    words.next().zip(words.next())
                };
                Some(question(&words)?.lines().filter_map(entry).collect())
            }
        }
    }
}

/// What `is-active` or `is-enabled` would print, if a survey that still holds has it.
pub(super) fn state(topic: Topic, name: &str, cx: &Context) -> Option<&'static str> {
    let unit = unit_name(name)?;
    if topic == Topic::Activity && !unit.ends_with(".service") {
        return None;
    }
    cx.with_cache(|surveys: &mut Surveys| {
        let survey = surveys.0.entry(topic).or_default();
        let now = Some((cx.change_count(), topic.stamps()?));
        if survey.moment != now {
            let units = declared_units(cx);
            if survey.count >= SURVEY_LIMIT || units.len() < FEWEST_UNITS {
                return None;
            }
            *survey = Survey {
                count: survey.count + 1,
                moment: now,
                states: topic.ask(&units, cx).unwrap_or_default(),
            };
        }
        let state = survey.states.get(&unit)?;
        let mut plain = topic.plain_states().iter().copied();
        plain.find(|plain| plain == state)
    })
}
