//! A script's output line by line, while it runs.

use super::{find, script};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Is told each line, without its end.
pub(crate) type Listener<'a> = &'a dyn Fn(Stream, &str);

/// How much of each stream has been told.
pub(super) struct Lines<'a> {
    listener: Listener<'a>,
    /// Nothing until the script has started, since what comes before is not its own.
    stdout: Option<usize>,
    stderr: usize,
}

impl<'a> Lines<'a> {
    pub fn new(listener: Listener<'a>) -> Self {
        Self {
            listener,
            stdout: None,
            stderr: 0,
        }
    }

    /// Takes all output so far. At the end, a line needs no line break.
    pub fn follow(&mut self, stdout: &[u8], stderr: &[u8], is_end: bool) {
        let start = || Some(find(stdout, script::RUNS)? + script::RUNS.len());
        let Some(told) = self.stdout.or_else(start) else {
            return;
        };
        self.stdout = Some(told + self.tell(Stream::Stdout, &stdout[told..], is_end));
        self.stderr += self.tell(Stream::Stderr, &stderr[self.stderr..], is_end);
    }

    /// Gives the number of bytes told.
    fn tell(&self, stream: Stream, bytes: &[u8], is_end: bool) -> usize {
        let length = match bytes.iter().rposition(|&byte| byte == b'\n') {
            _ if is_end => bytes.len(),
            Some(last) => last + 1,
            None => 0,
        };
        for line in String::from_utf8_lossy(&bytes[..length]).lines() {
            (self.listener)(stream, line);
        }
        length
    }
}
