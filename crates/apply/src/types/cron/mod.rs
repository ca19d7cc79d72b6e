//! The `cron` type.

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

/// In the order of a crontab's columns: the lowest and the highest number, and the names from the lowest on.
const TIMES: [(&str, usize, usize, &str); 5] = [
    ("minute", 0, 59, ""),
    ("hour", 0, 23, ""),
    ("monthday", 1, 31, ""),
    ("month", 1, 12, MONTHS),
    ("weekday", 0, 7, WEEKDAYS),
];

struct Cron {
    name: Str,
    user: Str,
    ensure: &'static str,
    /// Each as `retrieve` gives it.
    wanted: Vec<Property>,
    /// The title of the job that was found.
    found: Option<Str>,
    job: Option<Job>,
}

/// By user. A crontab is read anew before it is written.
#[derive(Default)]
struct Crontabs(Map<Str, Crontab>);

fn time_value(column: &str) -> Value {
    if column == "*" {
        "absent".into()
    } else {
        column.split(',').collect()
    }
}

fn column(
    declared: &Declaration,
    (name, lowest, highest, names): (&str, usize, usize, &str),
) -> Result<String> {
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
            Some(number) => (lowest..=highest)
                .contains(&number)
                .then(|| number.to_string()),
            None if text == "absent" => Some("*".into()),
            None => is_pattern(text).then(|| text.to_string()),
        }
    };
    let parts = declared
        .texts(name)?
        .iter()
        .map(part)
        .collect::<Option<Vec<_>>>();
    let parts = parts.ok_or_else(|| {
        declared.invalid(
            name,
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
        for time in TIMES.into_iter().filter(|(name, ..)| declared.has(name)) {
            let column = column(declared, time)?;
            if column != "*" && special.is_some_and(|special| special != "absent") {
                bail!("a job can't have both special and {}", time.0);
            }
            wanted.push(Property::new(time.0, time_value(&column)));
        }
        let is_cleared = environment.iter().all(|setting| setting == "absent");
        if !is_cleared && environment.iter().any(|setting| !setting.contains('=')) {
            return Err(declared.invalid("environment", "of the form NAME=value"));
        } else if declared.has("environment") {
            let settings = environment.iter().flat_map(|setting| setting.lines());
            wanted.push(Property::new(
                "environment",
                if is_cleared {
                    "absent".into()
                } else {
                    settings.collect::<Value>()
                },
            ));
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
            match (
                name.as_str(),
                TIMES.iter().position(|(time, ..)| time == name),
            ) {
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

    /// A job without a name counts if it is just what this resource would write.
    fn adopts(&self, job: &Job) -> bool {
        let mut own = Job::default();
        self.apply_to(&mut own);
        job.name.is_none()
            && Job {
                environment: Vec::new(),
                ..own
            } == *job
    }
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    provided::either(Cron::new(declared)?, declared, cx)
}

pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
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
    users
        .extend(accounts::user_name(accounts::effective_user()).filter(|own| !users.contains(own)));
    users.sort();
    let declared = cx
        .resources
        .all()
        .iter()
        .filter(|one| one.type_name == "cron");
    let declared = declared
        .filter_map(|one| Cron::new(one).ok())
        .collect::<Vec<_>>();
    let mut found = Vec::new();
    for user in users {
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
        Ok(
            match (
                property,
                TIMES.iter().position(|(time, ..)| *time == property),
            ) {
                (_, Some(index)) => time_value(&job.times[index]),
                ("ensure", _) => "present".into(),
                ("command", _) => Value::from(&job.command),
                ("special", _) => job.special.as_deref().unwrap_or("absent").into(),
                ("environment", _) if job.environment.is_empty() => "absent".into(),
                ("environment", _) => job.environment.iter().collect(),
                _ => Value::from(&self.user),
            },
        )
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
