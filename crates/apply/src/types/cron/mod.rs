//! The `cron` type: one job in a user's crontab, which `crontab` reads and writes.

pub(super) mod crontab;

use bunraku_base::{Result, Str, bail, str_format};
use bunraku_system::accounts;
use bunraku_types::builtin::cron::{TIMES, is_setting};
use bunraku_value::Value;

use self::crontab::{Crontab, Job};
use super::{provided, wanted};
use crate::resource::autorequire;
use crate::{Autorelation, Change, Claim, Context, Declaration, Instance, Property};

struct Cron {
    name: Str,
    user: Option<Str>,
    /// The user whose crontab holds the job.
    target: Str,
    /// In the form in which `retrieve` gives them. `ensure` is the first.
    wanted: Vec<Property>,
    job: Option<Job>,
}

/// The column of a property, if it is one of [`TIMES`].
fn time_index(property: &str) -> Option<usize> {
    TIMES.iter().position(|time| time.property == property)
}

/// A column of a crontab as a property's value.
fn time_value(column: &str) -> Value {
    if column == "*" {
        "absent".into()
    } else {
        column.split(',').collect()
    }
}

fn environment_value(settings: Vec<&str>) -> Value {
    if settings.is_empty() {
        "absent".into()
    } else {
        settings.into_iter().collect()
    }
}

fn own_name() -> Str {
    let name = accounts::user_name(accounts::effective_user());
    name.unwrap_or_default().into()
}

fn get(job: &Job, property: &str) -> Value {
    match (property, time_index(property)) {
        (_, Some(index)) => time_value(&job.times[index]),
        ("ensure", _) => "present".into(),
        ("command", _) => Value::from(&job.command),
        ("special", _) => job.special.as_deref().unwrap_or("absent").into(),
        ("environment", _) => environment_value(job.environment.iter().map(Str::as_str).collect()),
        _ => Value::Undef,
    }
}

fn set(job: &mut Job, property: &str, value: &Value) {
    let is_absent = value.as_str() == Some("absent") && property != "command";
    let elements = if is_absent { &[] } else { value.as_slice() };
    let parts: Vec<Str> = elements.iter().map(|part| str_format!("{part}")).collect();
    match (property, time_index(property)) {
        (_, Some(index)) if is_absent => job.times[index] = "*".into(),
        (_, Some(index)) => {
            job.times[index] = parts.join(",").into();
            // It would hide the times.
            job.special = None;
        }
        ("command", _) => job.command = parts.concat().into(),
        ("special", _) => job.special = parts.first().cloned(),
        ("environment", _) => job.environment = parts,
        _ => {}
    }
}

/// Refuses what would not be read back as this one job.
fn check(job: &Job) -> Result<()> {
    if job.command.is_empty() {
        bail!("a new job needs a command");
    }
    if job
        .name
        .iter()
        .chain([&job.command])
        .any(|text| text.contains('\n'))
    {
        bail!("a job is one line, so its name and command can't hold a line break");
    }
    if !job.environment.iter().all(|line| is_setting(line)) {
        bail!("each line of environment must be of the form NAME=value");
    }
    Ok(())
}

impl Cron {
    fn new(declared: &Declaration) -> Result<Self> {
        let mut wanted = wanted::properties(declared)?;
        wanted.retain(|property| !matches!(property.name.as_str(), "user" | "target"));
        for property in &mut wanted {
            let texts = declared.texts(&property.name)?;
            let desired = match (property.name.as_str(), time_index(&property.name)) {
                (_, Some(index)) => time_value(&TIMES[index].column(declared)?.unwrap_or_default()),
                ("command", _) => texts.first().map(|command| command.trim_ascii()).into(),
                ("environment", _) => {
                    let lines = texts.iter().flat_map(|text| text.lines());
                    let is_idle = |line: &str| line.is_empty() || line.starts_with('#');
                    let lines = lines.filter(|line| *line != "absent" && !is_idle(line.trim()));
                    environment_value(lines.collect())
                }
                _ => continue,
            };
            *property = Property::new(&property.name, desired);
        }
        let user = declared.text("user")?;
        let target = declared.text("target")?.or(user.clone());
        Ok(Self {
            name: declared.name("name")?,
            user,
            target: target.unwrap_or_else(own_name),
            wanted,
            job: None,
        })
    }

    /// Whether a job without a name counts as this resource's: it has the command, and those times
    /// that the resource manages. As in Puppet, `special => absent` adopts none.
    fn adopts(&self, job: &Job) -> bool {
        let is_telling = |one: &&Property| !matches!(one.name.as_str(), "ensure" | "environment");
        let mut telling = self.wanted.iter().filter(is_telling);
        let special = wanted::desired(&self.wanted, "special");
        wanted::desired(&self.wanted, "command").is_some()
            && special.and_then(Value::as_str) != Some("absent")
            && telling.all(|property| get(job, &property.name) == property.desired)
    }

    fn find(&self, table: &mut Crontab) -> Option<Job> {
        table.find(&self.name, |job| self.adopts(job))
    }
}

pub fn build(declared: &Declaration, cx: &Context) -> Result<Box<dyn Instance>> {
    provided::either(Cron::new(declared)?, declared, cx)
}

/// The user who runs this, and then the others who have a crontab where Puppet looks for one.
fn users(cx: &Context) -> Vec<Str> {
    let folder = match cx.fact("os.family") {
        "Debian" => "/var/spool/cron/crontabs",
        _ => "/var/spool/cron",
    };
    let own = own_name();
    let mut users = Vec::new();
    for file in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = Str::from(file.file_name().to_string_lossy().as_ref());
        if file.path().is_file() && name != own {
            users.push(name);
        }
    }
    users.sort();
    users.insert(0, own);
    users
}

/// Every job that no declared resource manages. One without a name is called
/// `unmanaged:COMMAND-NUMBER`.
pub fn existing(cx: &Context) -> Result<Vec<Declaration>> {
    let all = cx.resources.all().iter();
    let declared = all.filter(|one| one.type_name == "cron");
    let declared: Vec<_> = declared.filter_map(|one| Cron::new(one).ok()).collect();
    let mut found = Vec::new();
    let mut unnamed = 0;
    for user in users(cx) {
        Crontab::of(&user, cx, |table| {
            for cron in declared.iter().filter(|cron| cron.target == user) {
                cron.find(table);
            }
            for (job, owner) in table.jobs() {
                unnamed += usize::from(job.name.is_none());
                if owner.is_some() {
                    continue;
                }
                let title = match &job.name {
                    Some(name) => name.trim().into(),
                    None => owner.insert(made_up_name(job, unnamed)).clone(),
                };
                found.push(Declaration::new("cron", &title).with("user", &user));
            }
            // Much may happen before the first job's turn.
            table.is_current = false;
            Ok(())
        })?;
    }
    Ok(found)
}

fn made_up_name(job: &Job, number: usize) -> Str {
    let words: Vec<_> = job.command.split_ascii_whitespace().collect();
    str_format!("unmanaged:{}-{number}", words.join("_"))
}

impl Instance for Cron {
    fn claim(&self) -> Claim {
        Claim::Crontab(self.target.clone())
    }

    fn name(&self) -> Option<Str> {
        Some(self.name.clone())
    }

    fn provider(&self) -> Option<&str> {
        Some("crontab")
    }

    fn autorelations(&mut self, _cx: &Context) -> Result<Vec<Autorelation>> {
        let users = self.user.iter();
        Ok(users.map(|user| autorequire("User", user)).collect())
    }

    fn why_unsuitable(&mut self, cx: &Context) -> Result<Option<String>> {
        Ok(cx.missing(&["crontab"]))
    }

    fn properties(&mut self, cx: &Context) -> Result<Vec<Property>> {
        self.job = Crontab::of(&self.target, cx, |table| Ok(self.find(table)))?;
        Ok(self.wanted.clone())
    }

    fn retrieve(&mut self, property: &str, _cx: &Context) -> Result<Value> {
        Ok(match (&self.job, property) {
            (None, _) => "absent".into(),
            (Some(_), "user" | "target") => Value::from(&self.target),
            (Some(job), _) => get(job, property),
        })
    }

    fn sync(&mut self, change: Change, _cx: &Context) -> Result<()> {
        if change.property == "ensure" && change.should() == "absent" {
            self.job = None;
            return Ok(());
        }
        let mut job = self.job.clone().unwrap_or_default();
        job.name = Some(self.name.clone());
        for property in &self.wanted {
            if change.property == "ensure" || property.name == change.property {
                set(&mut job, &property.name, &property.desired);
            }
        }
        check(&job)?;
        self.job = Some(job);
        Ok(())
    }

    fn flush(&mut self, cx: &Context) -> Result<()> {
        Crontab::of(&self.target, cx, |table| {
            table.change(&self.target, &self.name, self.job.clone(), cx)
        })
    }
}
