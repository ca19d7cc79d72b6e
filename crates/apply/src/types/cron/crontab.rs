//! A user's crontab. Whatever is not the job being changed is kept byte for byte.

use bunraku_base::{Result, Str, str_format};
use bunraku_system::{Command, accounts};

use super::super::table::{HEADER, back_up, lines};
use crate::Context;
use crate::execute::Execute;

const NAME_MARK: &str = "# Puppet Name: ";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// From the comment above it.
    pub name: Option<Str>,
    pub environment: Vec<Str>,
    /// Such as `reboot`. It overrides the times.
    pub special: Option<Str>,
    /// Minute, hour, day of the month, month and weekday.
    pub times: [Str; 5],
    pub command: Str,
}

impl Default for Job {
    fn default() -> Self {
        Self {
            name: None,
            environment: Vec::new(),
            special: None,
            times: ["*"; 5].map(Str::from),
            command: Str::new(),
        }
    }
}

impl Job {
    fn parse(line: &str) -> Option<Self> {
        let mut job = Self::default();
        let mut rest = line.trim();
        let mut word = || {
            let (word, after) = rest.split_once([' ', '\t'])?;
            rest = after.trim_start();
            Some(Str::from(word))
        };
        if line.trim_start().starts_with('@') {
            job.special = word().map(|word| word[1..].into());
        } else if line
            .trim_start()
            .starts_with(|first: char| first.is_ascii_digit() || first == '*')
        {
            job.times = [word()?, word()?, word()?, word()?, word()?];
        } else {
            return None;
        }
        Some(Self {
            command: rest.into(),
            ..job
        })
    }

    fn line(&self) -> String {
        let schedule = self
            .special
            .as_ref()
            .map_or_else(|| self.times.join(" "), |special| format!("@{special}"));
        format!("{schedule} {}", self.command)
    }

    /// A job without a name is known by its line.
    pub fn title(&self) -> Str {
        self.name
            .clone()
            .unwrap_or_else(|| str_format!("unmanaged:{}", self.line()))
    }

    fn text(&self) -> String {
        let name = self.name.iter().map(|name| format!("{NAME_MARK}{name}"));
        name.chain(self.environment.iter().map(Str::to_string))
            .chain([self.line()])
            .map(|line| line + "\n")
            .collect()
    }
}

/// Lines with their ends, and the job that they are, if they are one.
#[derive(Clone, Debug, Default)]
pub struct Crontab(Vec<(Vec<u8>, Option<Job>)>);

fn is_setting(line: &str) -> bool {
    line.split_once('=').is_some_and(|(name, _)| {
        !name.trim().is_empty()
            && name
                .trim()
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
    })
}

fn crontab(user: &str) -> Command {
    Command::new("crontab").args(
        accounts::is_root()
            .then_some(["-u", user])
            .into_iter()
            .flatten(),
    )
}

impl Crontab {
    pub fn parse(content: &[u8]) -> Self {
        let mut blocks = Vec::new();
        let mut pending = (Vec::new(), Job::default());
        for line in lines(content) {
            let text = std::str::from_utf8(line).unwrap_or("#").trim_end();
            let whole = [line, b"\n"].concat();
            if let Some(name) = text.strip_prefix(NAME_MARK) {
                let named = (
                    whole,
                    Job {
                        name: Some(name.into()),
                        ..Job::default()
                    },
                );
                blocks.push((std::mem::replace(&mut pending, named).0, None));
            } else if pending.1.name.is_some() && is_setting(text) {
                pending.0.extend(whole);
                pending.1.environment.push(text.into());
            } else if let Some(job) = Job::parse(text) {
                let (
                    above,
                    Job {
                        name, environment, ..
                    },
                ) = std::mem::take(&mut pending);
                blocks.push((
                    [above, whole].concat(),
                    Some(Job {
                        name,
                        environment,
                        ..job
                    }),
                ));
            } else if std::str::from_utf8(line).is_err() && !line.starts_with(b"#") {
                // It may be the named job itself, so the name must not pass to the next one.
                blocks.push(([std::mem::take(&mut pending).0, whole].concat(), None));
            } else {
                blocks.push((whole, None));
            }
        }
        blocks.push((pending.0, None));
        Self(blocks)
    }

    /// Any failure but "no crontab" is an error, so that a failed read is never followed by a write.
    pub fn read(user: &str, cx: &Context) -> Result<Self> {
        if accounts::user(user)?.is_none() {
            return Ok(Self::default());
        } else if !accounts::is_root()
            && accounts::user_name(accounts::effective_user()).as_deref() != Some(user)
        {
            bunraku_base::bail!("only root can manage the crontab of {user}");
        }
        let command = crontab(user).arg("-l");
        let output = command.clone().query(cx)?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        if output.is_success()
            || complaint.contains("no crontab for")
            || complaint.contains("No such file or directory") && complaint.contains("can't open")
        {
            return Ok(Self::parse(&output.stdout));
        }
        command.require_success(output).map(|_| Self::default())
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.0.iter().filter_map(|(_, job)| job.as_ref())
    }

    pub fn content(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|(bytes, _)| bytes)
            .copied()
            .collect()
    }

    /// Puts `new` in the place of the job with this title, or at the end. Doubles of that job go.
    pub fn replace(&mut self, title: Option<&str>, new: Option<&Job>) {
        let is_old = |block: &(_, Option<Job>)| {
            block
                .1
                .as_ref()
                .is_some_and(|job| Some(job.title().as_str()) == title)
        };
        let at = self.0.iter().position(is_old).unwrap_or(self.0.len());
        self.0.retain(|block| !is_old(block));
        self.0.splice(
            at..at,
            new.map(|job| (job.text().into_bytes(), Some(job.clone()))),
        );
    }

    pub fn change(user: &str, title: Option<&str>, new: Option<&Job>, cx: &Context) -> Result<()> {
        let mut table = Self::read(user, cx)?;
        back_up(&format!("crontab of {user}"), &table.content(), cx)?;
        table.replace(title, new);
        crontab(user)
            .arg("-")
            .input([HEADER.as_bytes(), &table.content()].concat())
            .succeed(cx)
            .map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_job_itself_changes() {
        let kept: &[u8] = b"  TZ=UTC\n# caf\xe9\n@daily   /bin/mine\n";
        let mut table = Crontab::parse(
            &[
                kept,
                b"# Puppet Name: job\nA=1\n1 2 3 4 5 /bin/old\nB=2\n# Puppet Name: dangling\n",
            ]
            .concat(),
        );
        let job = table.jobs().last().unwrap().clone();
        assert_eq!(
            (job.environment.len(), job.command.as_str()),
            (1, "/bin/old")
        );
        table.replace(
            Some("job"),
            Some(&Job {
                special: Some("reboot".into()),
                environment: Vec::new(),
                ..job
            }),
        );
        assert_eq!(
            table.content(),
            [
                kept,
                b"# Puppet Name: job\n@reboot /bin/old\nB=2\n# Puppet Name: dangling\n"
            ]
            .concat()
        );
    }
}
