//! Child processes that can all be stopped at once.

use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process_group};

const OUTPUT_LIMIT: usize = 1 << 30;
const PAUSE: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 50_000_000,
};

#[derive(Default)]
pub(crate) struct Output {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Both, in the order in which they came.
    pub merged: Vec<u8>,
    pub status: i32,
}

/// Runs `command` in a process group of its own, which is ended when `stop` is set.
pub(super) fn run(command: &mut Command, input: Vec<u8>, stop: &AtomicBool) -> io::Result<Output> {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .process_group(0)
        .spawn()?;
    if let Some(mut stdin) = child.stdin.take() {
        // A script need not read all of its input, and its status says whether it did its work.
        std::thread::Builder::new().spawn(move || stdin.write_all(&input).ok())?;
    }
    let output = collect(&mut child, stop);
    if output.is_err() {
        kill_process_group(Pid::from_child(&child), Signal::TERM).ok();
    }
    let status = child.wait()?;
    Ok(Output {
        status: status
            .code()
            .or(status.signal().map(|signal| 128 + signal))
            .unwrap_or(1),
        ..output?
    })
}

/// Reads until both pipes close, or the child has ended and only a daemon that it left holds them.
fn collect(child: &mut Child, stop: &AtomicBool) -> io::Result<Output> {
    let pipes = [
        child.stdout.take().map(OwnedFd::from),
        child.stderr.take().map(OwnedFd::from),
    ];
    let mut open: Vec<_> = pipes
        .into_iter()
        .flatten()
        .map(std::fs::File::from)
        .zip([true, false])
        .collect();
    let mut output = Output::default();
    let mut buffer = vec![0; 64 << 10];
    while !open.is_empty() {
        if stop.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let has_ended = child.try_wait()?.is_some();
        let mut watched: Vec<_> = open
            .iter()
            .map(|(pipe, _)| PollFd::new(pipe, PollFlags::IN))
            .collect();
        let ready = match poll(
            &mut watched,
            Some(&if has_ended {
                Timespec::default()
            } else {
                PAUSE
            }),
        ) {
            Err(rustix::io::Errno::INTR) => continue,
            other => other.map(|_| watched.iter().position(|pipe| !pipe.revents().is_empty()))?,
        };
        let Some(index) = ready else {
            if has_ended { break } else { continue }
        };
        let (pipe, is_stdout) = &mut open[index];
        let length = pipe.read(&mut buffer)?;
        if *is_stdout {
            &mut output.stdout
        } else {
            &mut output.stderr
        }
        .extend(&buffer[..length]);
        output.merged.extend(&buffer[..length]);
        if length == 0 {
            open.remove(index);
        }
        if output.merged.len() > OUTPUT_LIMIT {
            return Err(io::Error::other(format!(
                "the output is past the limit of {} MB",
                OUTPUT_LIMIT >> 20
            )));
        }
    }
    Ok(output)
}
