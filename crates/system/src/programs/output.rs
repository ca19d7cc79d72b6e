//! What came of running a program.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;
use std::{fmt, io};

#[derive(Debug, Default)]
pub struct Output {
    pub exit: ExitStatus,
    pub stdout: Vec<u8>,
    /// Empty if the streams are combined.
    pub stderr: Vec<u8>,
    /// Both streams in the order in which they came, if the command asks for that.
    pub interleaved: Vec<u8>,
    /// Where in `stdout` a part is left out, if the command drops excess output.
    pub gap: Option<usize>,
}

impl Output {
    /// For a program that was run elsewhere, such as by a Ruby provider. A `status` of `None`
    /// stands for an end by a signal.
    pub fn new(status: Option<i32>, stdout: Vec<u8>) -> Self {
        // As `wait` encodes it: the status in the second byte, or a signal in the first.
        let raw = status.map_or(libc::SIGKILL, |status| (status & 0xff) << 8);
        Self {
            exit: ExitStatus::from_raw(raw),
            stdout,
            ..Self::default()
        }
    }

    /// `None` if a signal ended the program.
    pub fn status(&self) -> Option<i32> {
        self.exit.code()
    }

    /// The status as a shell gives it, where a signal counts as 128 plus its number.
    pub fn shell_status(&self) -> i32 {
        let signal = self.exit.signal();
        self.status()
            .or(signal.map(|signal| 128 + signal))
            .unwrap_or(1)
    }

    pub fn is_success(&self) -> bool {
        self.exit.success()
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    pub fn error_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into_owned()
    }

    /// How the program ended, as the predicate of a sentence.
    pub fn ending(&self) -> String {
        match self.status() {
            Some(status) => format!("exited with {status}"),
            None => "was ended by a signal".into(),
        }
    }
}

/// Why a program has no exit status. If it had started, it has been told to stop.
#[derive(Debug)]
pub enum ExecutionError {
    Io(io::Error),
    TimedOut(Duration),
    /// With the limit, in bytes.
    TooMuchOutput(usize),
    Interrupted,
}

impl From<io::Error> for ExecutionError {
    fn from(cause: io::Error) -> Self {
        Self::Io(cause)
    }
}

impl fmt::Display for ExecutionError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io(cause) => cause.fmt(f),
            Self::TimedOut(limit) => write!(f, "it was stopped at its timeout of {limit:?}"),
            Self::TooMuchOutput(limit) => {
                write!(f, "the output is past the limit of {} MB", limit >> 20)
            }
            Self::Interrupted => f.write_str("interrupted"),
        }
    }
}

impl std::error::Error for ExecutionError {}
