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

/// Lines that belong together: a job with its name and settings, or anything else.
#[derive(Clone, Debug)]
struct Block {
    /// With their line ends.
    bytes: Vec<u8>,
    job: Option<Job>,
}

impl Block {
    fn other(bytes: Vec<u8>) -> Self {
        Self { bytes, job: None }
    }
}

/// The name and settings that have been read of a job whose own line is yet to come.
#[derive(Default)]
struct Preamble {
    bytes: Vec<u8>,
    name: Option<Str>,
    environment: Vec<Str>,
}

#[derive(Clone, Debug, Default)]
pub struct Crontab(Vec<Block>);

/// Whether the line is like `NAME=value`.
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
    let command = Command::new("crontab");
    if accounts::is_root() {
        command.args(["-u", user])
    } else {
        command
    }
}

impl Crontab {
    pub fn parse(content: &[u8]) -> Self {
        let mut blocks = Vec::new();
        let mut pending = Preamble::default();
        for line in lines(content) {
            let text = std::str::from_utf8(line).unwrap_or("#").trim_end();
            let whole = [line, b"\n"].concat();
            if let Some(name) = text.strip_prefix(NAME_MARK) {
                blocks.push(Block::other(pending.bytes));
                pending = Preamble {
                    bytes: whole,
                    name: Some(name.into()),
                    environment: Vec::new(),
                };
            } else if pending.name.is_some() && is_setting(text) {
                pending.bytes.extend(whole);
                pending.environment.push(text.into());
            } else if let Some(mut job) = Job::parse(text) {
                let above = std::mem::take(&mut pending);
                job.name = above.name;
                job.environment = above.environment;
                blocks.push(Block {
                    bytes: [above.bytes, whole].concat(),
                    job: Some(job),
                });
            } else if std::str::from_utf8(line).is_err() && !line.starts_with(b"#") {
                // It may be the named job itself, so the name must not pass to the next one.
                let above = std::mem::take(&mut pending);
                blocks.push(Block::other([above.bytes, whole].concat()));
            } else {
                blocks.push(Block::other(whole));
            }
        }
        blocks.push(Block::other(pending.bytes));
        Self(blocks)
    }

    /// Any failure but "no crontab" is an error, so that a crontab that could not be read is never
    /// overwritten.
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
        command.require_success(output)?;
        Ok(Self::default())
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.0.iter().filter_map(|block| block.job.as_ref())
    }

    pub fn content(&self) -> Vec<u8> {
        self.0
            .iter()
            .flat_map(|block| &block.bytes)
            .copied()
            .collect()
    }

    /// Puts `new` in the place of the job with this title, or at the end. Other jobs with the title
    /// are removed.
    pub fn replace(&mut self, title: Option<&str>, new: Option<&Job>) {
        let is_old = |block: &Block| {
            block
                .job
                .as_ref()
                .is_some_and(|job| Some(job.title().as_str()) == title)
        };
        let at = self.0.iter().position(is_old).unwrap_or(self.0.len());
        self.0.retain(|block| !is_old(block));
        if let Some(job) = new {
            let block = Block {
                bytes: job.text().into_bytes(),
                job: Some(job.clone()),
            };
            self.0.insert(at, block);
        }
    }

    /// Reads the user's crontab again, replaces one job, and installs the result.
    pub fn change(user: &str, title: Option<&str>, new: Option<&Job>, cx: &Context) -> Result<()> {
        let mut table = Self::read(user, cx)?;
        back_up(&format!("crontab of {user}"), &table.content(), cx)?;
        table.replace(title, new);
        crontab(user)
            .arg("-")
            .input([HEADER.as_bytes(), &table.content()].concat())
            .succeed(cx)?;
        Ok(())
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
