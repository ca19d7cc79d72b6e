//! The files and programs that facts come from. Tests give it another root.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bunraku_base::Map;
use bunraku_system::signals::Signal;
use bunraku_system::{Command, Environment, Isolation, Streams, which_in};
use bunraku_value::Value;
use parking_lot::Mutex;

const SYSTEM_FOLDERS: [&str; 3] = ["/sbin", "/usr/sbin", "/opt/puppetlabs/puppet/bin"];

/// Whatever cannot be read is simply missing: a fact never fails a run.
#[derive(Clone)]
pub(crate) struct Machine {
    /// Every path is taken below this.
    pub root: PathBuf,
    /// For one fact, or one program.
    pub timeout: Duration,
    /// Where a cloud's metadata service answers. Without it none is asked.
    pub metadata_url: Option<String>,
    /// What programs and services have answered. Several facts ask them the same.
    answers: Arc<Mutex<Map<String, Value>>>,
}

impl Machine {
    pub fn new(root: &Path, timeout: Duration, metadata_url: Option<String>) -> Self {
        Self {
            root: root.into(),
            timeout,
            metadata_url,
            answers: Arc::default(),
        }
    }

    /// What `ask` gave when this question was first put.
    pub fn once(&self, question: &str, ask: impl FnOnce() -> Value) -> Value {
        if let Some(answer) = self.answers.lock().get(question) {
            return answer.clone();
        }
        // The lock is not held meanwhile, as a question that hangs must not stop the next one.
        let answer = ask();
        self.answers.lock().insert(question.into(), answer.clone());
        answer
    }
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path.trim_start_matches('/'))
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// Empty if the file cannot be read.
    pub fn text(&self, path: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(path)).unwrap_or_default()).into_owned()
    }

    /// A file's text without the blanks around it. `None` if nothing is left.
    pub fn word(&self, path: &str) -> Option<String> {
        Some(self.text(path).trim().to_owned()).filter(|word| !word.is_empty())
    }

    pub fn number(&self, path: &str) -> Option<i64> {
        self.word(path)?.parse().ok()
    }

    /// One entry of the firmware's description of the hardware.
    pub fn dmi(&self, name: &str) -> Option<String> {
        self.word(&format!("/sys/class/dmi/id/{name}"))
    }

    /// Whether that entry contains `mark`.
    pub fn dmi_has(&self, name: &str, mark: &str) -> bool {
        self.dmi(name).is_some_and(|text| text.contains(mark))
    }

    /// The names in a folder, sorted.
    pub fn list(&self, path: &str) -> Vec<String> {
        let entries = self.path(path).read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .collect();
        names.sort();
        names
    }

    /// Finds a program. Relative folders in `PATH` are skipped: anyone may have put one there.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let search = bunraku_system::process::search_path().unwrap_or_default();
        let folders = search
            .split(':')
            .filter(|folder| folder.starts_with('/'))
            .chain(SYSTEM_FOLDERS);
        which_in(program, folders.map(|folder| self.path(folder)))
    }

    /// What the program prints on stdout and stderr, if it is installed and ends well.
    pub fn ask(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let question = format!("{program} {arguments:?}");
        let answer = self.once(&question, || self.run(program, arguments).into());
        answer.as_str().map(String::from)
    }

    fn run(&self, program: &str, arguments: &[&str]) -> Option<String> {
        let command = fact_command(&self.which(program)?, self.timeout).args(arguments);
        let output = command.execute().ok()?;
        if !output.is_success() {
            return None;
        }
        let printed = output.text() + &output.error_text();
        Some(printed.trim().into())
    }
}

/// Runs a program as Facter does. Past the timeout, it is killed with all that it started.
pub(crate) fn fact_command(program: &Path, timeout: Duration) -> Command {
    Command::new(program)
        .environment(Environment::Inherited)
        .env("LC_ALL", "C")
        .isolation(Isolation::ProcessGroup)
        .streams(Streams::Separate)
        .wait_for_end_of_output()
        .timeout(Some(timeout))
        .stop_signal(Signal::Kill)
}

/// The value in the first line of the form `key SEPARATOR value`, without quotes.
pub(crate) fn field<'t>(text: &'t str, key: &str, separator: char) -> Option<&'t str> {
    let value = text.lines().find_map(|line| {
        line.trim_start()
            .strip_prefix(key)?
            .trim_start()
            .strip_prefix(separator)
    })?;
    Some(value.trim().trim_matches(['"', '\''])).filter(|value| !value.is_empty())
}
