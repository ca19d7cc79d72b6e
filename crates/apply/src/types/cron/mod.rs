//! The `cron` type: one job in a user's crontab, which `crontab` reads and writes.

pub(super) mod crontab;

use bunraku_base::{Map, Result, Str, bail, str_format};
use bunraku_system::accounts;
use bunraku_value::Value;

use self::crontab::{Crontab, Job};
use super::provided;
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};

const WEEKDAYS: &str = "sunday monday tuesday wednesday thursday friday saturday";
const MONTHS: &str =
    "january february march april may june july august september october november december";
const SPECIALS: [&str; 9] = [
    "reboot", "yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly", "absent",
];

/// One of the five columns that say when a job runs.
struct Time {
    property: &'static str,
    lowest: usize,
    highest: usize,
    /// The names of the numbers from the lowest on, with spaces between.
    names: &'static str,
}

/// In the order of a crontab's columns.
const TIMES: [Time; 5] = [
    Time {
        property: "minute",
        lowest: 0,
        highest: 59,
        names: "",
    },
    Time {
        property: "hour",
        lowest: 0,
        highest: 23,
        names: "",
    },
    Time {
        property: "monthday",
        lowest: 1,
        highest: 31,
        names: "",
    },
    Time {
        property: "month",
        lowest: 1,
        highest: 12,
        names: MONTHS,
    },
    Time {
        property: "weekday",
        lowest: 0,
        highest: 7,
        names: WEEKDAYS,
    },
];

/// The column of a property, if it is one of [`TIMES`].
fn time_index(property: &str) -> Option<usize> {
    TIMES.iter().position(|time| time.property == property)
}

struct Cron {
    name: Str,
    user: Str,
    ensure: &'static str,
    /// The managed properties, in the form in which `retrieve` gives them.
    wanted: Vec<Property>,
    /// The title of the job that was found.
    found: Option<Str>,
    job: Option<Job>,
}

/// By user. A crontab is read anew before it is written.
#[derive(Default)]
struct Crontabs(Map<Str, Crontab>);

/// A column of a crontab as a property's value.
fn time_value(column: &str) -> Value {
    if column == "*" {
        "absent".into()
    } else {
        column.split(',').collect()
    }
}

/// Checks what the manifest gives for `time`, and writes it as a column of a crontab.
fn column(declared: &Declaration, time: &Time) -> Result<String> {
    let Time {
        property,
        lowest,
        highest,
        names,
    } = *time;
    let is_pattern = |text: &str| {
        text.contains(|letter: char| letter.is_ascii_digit() || letter == '*')
            && text
                .chars()
                .all(|letter| letter.is_ascii_digit() || "*/,-".contains(letter))
    };
    let part = |text: &Str| {
        let lower = text.to_lowercase();
        let number = text.parse::<usize>().ok();
        let named = names
            .split(' ')
            .position(|name| !name.is_empty() && (lower == name || lower == name[..3]));
        match number.or(named.map(|index| index + lowest)) {
            Some(number) if (lowest..=highest).contains(&number) => Some(number.to_string()),
            None if text == "absent" => Some("*".into()),
            None if is_pattern(text) => Some(text.to_string()),
            _ => None,
        }
    };
    let parts = declared
        .texts(property)?
        .iter()
        .map(part)
        .collect::<Option<Vec<_>>>();
    let parts = parts.ok_or_else(|| {
        declared.invalid(
            property,
            &format!("numbers from {lowest} to {highest}, or a pattern such as */5"),
        )
    })?;
    Ok(if parts.is_empty() {
        "*".into()
    } else {
        parts.join(",")
    })
}

impl Cron {
    fn new(declared: &Declaration) -> Result<Self> {
        let command = declared
            .text("command")?
            .map(|command| Str::from(command.trim()));
        let special = declared.choice("special", &SPECIALS)?;
        let environment = declared.texts("environment")?;
        let mut wanted = vec![
            Property::new("command", command.clone()),
            Property::new("special", special),
        ];
        for time in TIMES.iter().filter(|time| declared.has(time.property)) {
            let column = column(declared, time)?;
            if column != "*" && special.is_some_and(|special| special != "absent") {
                bail!("a job can't have both special and {}", time.property);
            }
            wanted.push(Property::new(time.property, time_value(&column)));
        }
        let is_cleared = environment.iter().all(|setting| setting == "absent");
        if !is_cleared && environment.iter().any(|setting| !setting.contains('=')) {
            return Err(declared.invalid("environment", "of the form NAME=value"));
        } else if declared.has("environment") {
            let settings = environment.iter().flat_map(|setting| setting.lines());
            let value: Value = if is_cleared {
                "absent".into()
            } else {
                settings.collect()
            };
            wanted.push(Property::new("environment", value));
        }
        let name = declared.name("name")?;
        if name.contains('\n') || command.is_some_and(|command| command.contains('\n')) {
            bail!("a job is one line, so its name and command can't hold a line break");
        }
        let own = || {
            accounts::user_name(accounts::effective_user())
                .unwrap_or_default()
                .into()
        };
        let user = declared
            .text("target")?
            .or(declared.text("user")?)
            .unwrap_or_else(own);
        wanted.retain(|property| !property.desired.is_undef());
        Ok(Self {
            name,
            user,
            ensure: declared.presence(&[])?.unwrap_or("present"),
            wanted,
            found: None,
            job: None,
        })
    }

    /// Sets the managed properties.
    fn apply_to(&self, job: &mut Job) {
        for Property { name, desired, .. } in &self.wanted {
            let parts: Vec<Str> = desired
                .as_slice()
                .iter()
                .map(|part| str_format!("{part}"))
                .filter(|part| part != "absent")
                .collect();
            match (name.as_str(), time_index(name)) {
                (_, Some(index)) => {
                    job.times[index] = if parts.is_empty() {
                        "*".into()
                    } else {
                        parts.join(",").into()
                    }
                }
                ("command", _) => job.command = parts.concat().into(),
                ("special", _) => job.special = parts.first().cloned(),
                _ => job.environment = parts,
            }
        }
    }

    /// Whether `job` has no name and is just what this resource would write. It then counts as this
    /// resource's job.
    fn adopts(&self, job: &Job) -> bool {
        let mut own = Job::default();
        self.apply_to(&mut own);
        own.environment.clear();
        job.name.is_none() && own == *job
    }
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    provided::either(Cron::new(declared)?, declared, cx)
}

/// The users who have a crontab, and the one who runs this, sorted.
fn users() -> Vec<String> {
    let folders = [
        "/var/spool/cron/crontabs",
        "/var/spool/cron/tabs",
        "/var/spool/cron",
    ];
    let files = folders
        .into_iter()
        .find_map(|folder| std::fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut users: Vec<String> = files
        .filter_map(|file| file.file_name().into_string().ok())
        .collect();
    if let Some(own) = accounts::user_name(accounts::effective_user())
        && !users.contains(&own)
    {
        users.push(own);
    }
    users.sort();
    users
}

/// Every job, except the nameless ones that a declared resource adopts.
pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let declared = cx
        .resources
        .all()
        .iter()
        .filter(|one| one.type_name == "cron");
    let declared = declared
        .filter_map(|one| Cron::new(one).ok())
        .collect::<Vec<_>>();
    let mut found = Vec::new();
    for user in users() {
        let table = Crontab::read(&user, cx)?;
        let unadopted = table.jobs().filter(|job| {
            !declared
                .iter()
                .any(|cron| cron.user == user && cron.adopts(job))
        });
        found.extend(
            unadopted.map(|job| Declaration::new("cron", &job.title()).with("user", user.as_str())),
        );
    }
    Ok(found)
}

impl Instance for Cron {
    fn claim(&self) -> Claim {
        Claim::Crontab(self.user.clone())
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("crontab")
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        Ok(vec![autorequire("User", &self.user)])
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["crontab"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.job = cx.with_cache(|known: &mut Crontabs| -> Result<_> {
            if !known.0.contains_key(&self.user) {
                known
                    .0
                    .insert(self.user.clone(), Crontab::read(&self.user, cx)?);
            }
            let jobs = || known.0.get(&self.user).into_iter().flat_map(Crontab::jobs);
            Ok(jobs()
                .find(|job| job.title() == self.name)
                .or_else(|| jobs().find(|job| self.adopts(job)))
                .cloned())
        })?;
        self.found = self.job.as_ref().map(Job::title);
        Ok([Property::new("ensure", self.ensure)]
            .into_iter()
            .chain(self.wanted.clone())
            .collect())
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        let Some(job) = &self.job else {
            return Ok("absent".into());
        };
        Ok(match (property, time_index(property)) {
            (_, Some(index)) => time_value(&job.times[index]),
            ("ensure", _) => "present".into(),
            ("command", _) => Value::from(&job.command),
            ("special", _) => job.special.as_deref().unwrap_or("absent").into(),
            ("environment", _) if job.environment.is_empty() => "absent".into(),
            ("environment", _) => job.environment.iter().collect(),
            _ => Value::from(&self.user),
        })
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        let mut job = Job {
            name: Some(self.name.clone()),
            ..self.job.take().unwrap_or_default()
        };
        if change.property == "ensure" && change.should() == "absent" {
            return Ok(());
        }
        self.apply_to(&mut job);
        if job.command.is_empty() {
            bail!("a new job needs a command");
        }
        self.job = Some(job);
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        cx.with_cache(|known: &mut Crontabs| known.0.remove(&self.user));
        Crontab::change(
            &self.user,
            Some(self.found.as_ref().unwrap_or(&self.name)),
            self.job.as_ref(),
            cx,
        )
    }
}
